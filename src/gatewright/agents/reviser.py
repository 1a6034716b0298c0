"""Edit an existing design until it meets a changed specification."""

from collections.abc import Sequence

from gatewright.agents.asking import Brief, ask
from gatewright.agents.debugger import Case, edits_in
from gatewright.core.source import Source
from gatewright.models.exchange import Reply
from gatewright.models.model import Model

_NO_CHANGE = "NO CHANGE"
_WANTED = "edit whose SEARCH lines all match exactly one place in the design"


def revise_design(
    model: Model, brief: Brief, design: Source, so_far: str, feedback: Sequence[str], focus: str | None
) -> Source | None:
    """`so_far` is the diff of an earlier attempt. A whole module in reply is merged, keeping the user's own lines."""

    def design_in(reply: Reply) -> Source | None:
        if reply.cut_off:  # it may have stopped between two edits
            return None
        if edited := edits_in(Case((design,), (design,), (), None), reply):
            return edited[0]
        return design if reply.text.rstrip(" .`*\n").endswith(_NO_CHANGE) else None

    told = {"so_far": so_far, "feedback": feedback, "focus": focus, "no_change": _NO_CHANGE}
    return ask(model, "reviser", design_in, _WANTED, brief=brief, design=design, **told)
