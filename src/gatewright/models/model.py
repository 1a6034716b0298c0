"""Ask the chosen model within the run's caps, and never pay twice for a reply."""

import dataclasses
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from textwrap import shorten

import anyio
from anyio.from_thread import BlockingPortal, start_blocking_portal

from gatewright.core.errors import BudgetError, InfrastructureError, InputError
from gatewright.core.record import replace
from gatewright.core.run import Run
from gatewright.models.budget import Budget
from gatewright.models.choice import Choice, redact, require_model
from gatewright.models.command import Command
from gatewright.models.exchange import Backend, Reply, Request, Usage
from gatewright.models.recording import Replay
from gatewright.models.tuned import Tuned


class _Line:
    """What all the requests of a run share. They run on one event loop, so nothing here needs a lock."""

    def __init__(self, run: Run, name: str, backend: Backend, portal: BlockingPortal) -> None:
        self.name, self.portal = name, portal
        self.replies = {(reply.role, reply.position): reply for reply in run.recorded("reply", Reply)}
        self._run, self._backend = run, backend
        self._budget = Budget(run.settings, backend.price)
        for reply in self.replies.values():
            self._budget.charge(reply)

    async def ask(self, request: Request) -> Reply:
        if known := self.replies.get((request.role, request.position)):
            return known
        with anyio.move_on_after(self._run.deadline - time.time()):
            await anyio.lowlevel.checkpoint()
            async with self._budget.reserve(request.prompt) as most_tokens:
                try:
                    reply = await self._backend.answer(request, most_tokens)
                except (InputError, InfrastructureError) as error:
                    raise type(error)(f"{self.name}: {shorten(redact(str(error)), 400)}") from None
                reply = replace(reply, text=redact(reply.text), model=reply.model or self.name)
                self._budget.charge(reply)
                self._run.record("reply", reply)
                self._run.record("request", request)
                self.replies[request.role, request.position] = reply
                return reply
        raise BudgetError("the time ran out (--timeout)")


@dataclasses.dataclass(frozen=True)
class Model:
    """The model as seen from one position in a run. Any number of threads may ask at once.

    A role asks once at each position: the pair names the reply when a run is resumed or replayed.
    """

    _line: _Line
    position: str = ""
    temperature: float | None = None
    guidance: str = ""  # for the prompts that have a place for it

    @property
    def name(self) -> str:
        return self._line.name

    def at(self, step: str) -> "Model":
        """A position below this one, under the same caps."""
        return dataclasses.replace(self, position=f"{self.position}/{step}" if self.position else step)

    def sampling_at(self, temperature: float) -> "Model":
        return dataclasses.replace(self, temperature=temperature)

    def guided_by(self, guidance: str) -> "Model":
        return dataclasses.replace(self, guidance=guidance)

    def ask(self, role: str, prompt: str) -> Reply:
        """Raises `BudgetError` if a cap forbids the request."""
        return self._line.portal.call(self._line.ask, Request(role, self.position, prompt, self.temperature))

    def replies(self) -> list[Reply]:
        """Those at this position and below."""
        below = f"{self.position}/" if self.position else ""
        return [reply for reply in list(self._line.replies.values()) if f"{reply.position}/".startswith(below)]

    def usage(self) -> Usage:
        return Usage.of(self.name, self.replies())

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        """Put around a wait for threads that ask: Ctrl-C then drops their requests instead of waiting for them."""
        try:
            yield
        except KeyboardInterrupt:
            with suppress(RuntimeError):  # already stopped
                self._line.portal.call(self._line.portal.stop, True)
            raise


@contextmanager
def open_model(run: Run) -> Iterator[Model]:
    """Nothing is contacted, downloaded or started before the first request."""
    choice = require_model(run.settings)
    with closing(_backend(choice, run.settings.base_url)) as backend, start_blocking_portal() as portal:
        yield Model(_Line(run, choice.name, backend, portal))


def _backend(choice: Choice, url: str | None) -> Backend:
    match choice.kind:
        case "command":
            return Command(choice.argv)
        case "replay":
            assert choice.file
            return Replay(choice.file)
        case "local":
            from gatewright.models.local import Local

            return Local(choice)
        case "hf":
            return Tuned(choice.argument)
    from gatewright.models.hosted import Hosted  # slow to import

    return Hosted(choice.kind, choice.argument, choice.key, url)
