"""What goes to a model and what comes back."""

from collections.abc import Sequence

from gatewright.core.record import Record


class Request(Record, frozen=True):
    role: str
    position: str  # where in the run it is made, such as "2.1"; the same however requests interleave
    prompt: str
    temperature: float | None = None  # a wish: some back ends and models take none


class Reply(Record, frozen=True, omit_defaults=True):
    role: str
    position: str
    text: str
    model: str = ""
    cut_off: bool = False  # it ended at the limit on its length
    input_tokens: int = 0
    output_tokens: int = 0
    estimated: bool = False  # the tokens were counted from the length of the text
    cost: float | None = None  # in US dollars, if the model has a known price
    recorded: bool = False


class Usage(Record, frozen=True):
    model: str
    requests: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    cut_off: int
    estimated: bool
    recorded: bool  # the replies came from a recording, and no model was asked

    @classmethod
    def of(cls, model: str, replies: Sequence[Reply]) -> "Usage":
        costs = [reply.cost for reply in replies if reply.cost is not None]
        return cls(
            model,
            requests=len(replies),
            input_tokens=sum(reply.input_tokens for reply in replies),
            output_tokens=sum(reply.output_tokens for reply in replies),
            cost=round(sum(costs), 6) if costs else None,
            cut_off=sum(reply.cut_off for reply in replies),
            estimated=any(reply.estimated for reply in replies),
            recorded=any(reply.recorded for reply in replies),
        )


class Backend:
    """One way to reach a model. All its requests run on one event loop, and may be cancelled."""

    async def answer(self, request: Request, most_tokens: int) -> Reply:
        raise NotImplementedError

    def price(self, input_tokens: int, output_tokens: int) -> float | None:
        return None

    def close(self) -> None:
        pass


def estimated_reply(request: Request, text: str) -> Reply:
    """For a model that reports no usage: about four characters make a token."""
    asked, written = ((len(part) + 3) // 4 for part in (request.prompt, text))
    return Reply(request.role, request.position, text, input_tokens=asked, output_tokens=written, estimated=True)
