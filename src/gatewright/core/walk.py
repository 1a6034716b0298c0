"""Walk a graph that may have cycles, and be too deep for recursion."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def reachable(starts: Iterable[T], onward: Callable[[T], Iterable[T]]) -> set[T]:
    """The starts, and all that steps from them lead to."""
    seen, todo = set[T](), list(starts)
    while todo:
        if (node := todo.pop()) not in seen:
            seen.add(node)
            todo += onward(node)
    return seen
