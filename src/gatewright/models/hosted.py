"""Models behind an HTTP interface: OpenAI, Anthropic, Google, and servers that speak as OpenAI does."""

import logging
import random
import re
from contextlib import suppress
from urllib.parse import urlsplit

import anyio
import genai_prices
import httpx2
from pydantic_ai import ModelRequest, ModelResponse, exceptions
from pydantic_ai.direct import model_request
from pydantic_ai.models import Model
from pydantic_ai.settings import ModelSettings

from gatewright.core.errors import BudgetError, GatewrightError, InfrastructureError, InputError
from gatewright.core.record import replace
from gatewright.models.choice import KEY_VARIABLES
from gatewright.models.exchange import Backend, Reply, Request, estimated_reply

log = logging.getLogger(__name__)

RETRIES = 6
_RETRIES_UNREACHED = 2  # a wrong address should not take a minute to report
_FIRST_WAIT, _LONGEST_WAIT = 1.0, 600.0
_SMALLEST_REPLY_LIMIT = 2000
_OPENAI_HOST = "api.openai.com"  # some of its models answer only on the Responses API, which other servers may lack
_PASSING = (
    exceptions.ModelRateLimitError,
    exceptions.ModelUnavailableError,
    exceptions.ModelServerError,
    exceptions.ModelConnectionError,
    exceptions.ModelEmptyResponseError,
)


class Hosted(Backend):
    def __init__(self, kind: str, name: str, key: str | None, url: str | None, patience: float | None = 900) -> None:
        self._kind, self._name, self._url = kind, name, url
        self._key = key or "none"  # the clients insist on one, though the user's own server may not
        self._patience = patience

    async def answer(self, request: Request, most_tokens: int) -> Reply:
        failures = 0
        while True:
            try:
                return self._reply(request, await self._send(request, most_tokens))
            except exceptions.ContentFilterError:
                return estimated_reply(request, "")
            except exceptions.ModelAPIError as error:
                if _refuses_length(error) and most_tokens > _SMALLEST_REPLY_LIMIT:
                    most_tokens //= 2
                    continue
                if (wait := _wait(error, failures)) is None:
                    raise self._explain(error) from None
                log.info("%s: %s; trying again in %.0f s", self._name, _status(error), wait)
                failures += 1
                await anyio.sleep(wait)
            except Exception as error:  # the clients' own errors, on an answer that is not of their protocol
                raise InfrastructureError(f"{type(error).__name__}: {error}") from None

    def price(self, input_tokens: int, output_tokens: int) -> float | None:
        usage = genai_prices.Usage(input_tokens=input_tokens, output_tokens=output_tokens)
        with suppress(LookupError):
            if self._url:
                return float(genai_prices.calc_price(usage, self._name, provider_api_url=self._url).total_price)
        with suppress(LookupError):
            return float(genai_prices.calc_price(usage, self._name, provider_id=self._kind).total_price)
        return None

    async def _send(self, request: Request, most_tokens: int) -> ModelResponse:
        on_this_machine = urlsplit(self._url or "").hostname in ("localhost", "127.0.0.1", "::1")
        timeout = httpx2.Timeout(self._patience, connect=15)
        async with httpx2.AsyncClient(timeout=timeout, trust_env=not on_this_machine) as http:  # never by a proxy
            message = ModelRequest.user_text_prompt(request.prompt)
            settings = ModelSettings(max_tokens=most_tokens)
            if request.temperature is not None:  # the library leaves it out for a model that would refuse it
                settings["temperature"] = request.temperature
            response = await model_request(self._model(http), [message], model_settings=settings)
        if not (response.parts or response.finish_reason):  # Google's client takes any JSON for an empty reply
            raise ValueError("the server's answer is not a model's reply; check --base-url")
        return response

    def _model(self, http: httpx2.AsyncClient) -> Model:
        """Each client takes about a second to import. Their own retries are off, as ours know the deadline."""
        if self._kind == "anthropic":
            from pydantic_ai.models.anthropic import AnthropicModel
            from pydantic_ai.providers.anthropic import AnthropicProvider

            anthropic = AnthropicProvider(api_key=self._key, base_url=self._url, http_client=http)
            anthropic.client.max_retries = 0
            return AnthropicModel(self._name, provider=anthropic)
        if self._kind == "google":
            from pydantic_ai.models.google import GoogleModel
            from pydantic_ai.providers.google import GoogleProvider

            google = GoogleProvider(api_key=self._key, base_url=self._url, http_client=http)
            return GoogleModel(self._name, provider=google)
        from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel, OpenAIResponsesModelSettings
        from pydantic_ai.profiles.openai import OpenAIModelProfile
        from pydantic_ai.providers.openai import OpenAIProvider

        openai = OpenAIProvider(api_key=self._key, base_url=self._url, http_client=http)
        openai.client.max_retries = 0
        if openai.client.base_url.host == _OPENAI_HOST:
            unstored = OpenAIResponsesModelSettings(openai_store=False)
            return OpenAIResponsesModel(self._name, provider=openai, settings=unstored)
        # Some servers know only `max_tokens`, which OpenAI's reasoning models refuse even behind a gateway.
        newer = bool(re.match(r"gpt-[5-9]|o\d", self._name))
        profile = OpenAIModelProfile(openai_chat_supports_max_completion_tokens=newer)
        return OpenAIChatModel(self._name, provider=openai, profile=profile)

    def _reply(self, request: Request, response: ModelResponse) -> Reply:
        reply, used = estimated_reply(request, response.text or ""), response.usage
        if used.input_tokens or used.output_tokens:
            reply = replace(reply, input_tokens=used.input_tokens, output_tokens=used.output_tokens, estimated=False)
        cost = self.price(reply.input_tokens, reply.output_tokens)
        return replace(reply, cost=cost, cut_off=response.finish_reason == "length")

    def _explain(self, error: exceptions.ModelAPIError) -> GatewrightError:
        match error:
            case exceptions.ModelAuthenticationError():  # its text may quote part of the key
                return InputError(f"the key was refused ({_status(error)}); check {KEY_VARIABLES[self._kind][0]}")
            case exceptions.ModelNotFoundError():
                return InputError(f"the server knows no such model ({_status(error)}); check --model and --base-url")
            case exceptions.ModelContextWindowExceededError():
                return BudgetError("the prompt does not fit the model's context window")
            case exceptions.ModelConnectionError():
                return InfrastructureError(f"no answer from the server ({error}); check the network and --base-url")
        return InfrastructureError(f"{_status(error)}: {error.body or error}")


def _wait(error: exceptions.ModelAPIError, failures: int) -> float | None:
    """Seconds until the next try, or None if there is no point in one."""
    allowed = _RETRIES_UNREACHED if isinstance(error, exceptions.ModelConnectionError) else RETRIES
    if not isinstance(error, _PASSING) or failures >= allowed:
        return None
    wait = _FIRST_WAIT * 2.0**failures if error.retry_after is None else error.retry_after
    return wait * random.uniform(1, 1.2) if wait <= _LONGEST_WAIT else None


def _refuses_length(error: exceptions.ModelAPIError) -> bool:
    """Servers do not publish how long a reply may be; they refuse, free of charge, a request for more."""
    complaint = r"max_?(completion_|output_?)?tokens|maximum context length"
    return isinstance(error, exceptions.ModelRequestRejectedError) and bool(re.search(complaint, str(error), re.I))


def _status(error: exceptions.ModelAPIError) -> str:
    return f"HTTP {error.status_code}" if isinstance(error, exceptions.ModelHTTPError) else "no usable answer"
