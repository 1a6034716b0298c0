"""Caps on requests, tokens and cost that hold however many requests are under way."""

from bisect import bisect_right
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import anyio

from gatewright.core.errors import BudgetError
from gatewright.core.settings import Settings
from gatewright.models.exchange import Reply

MOST_AT_ONCE = 16
_SHORTEST_USEFUL_REPLY = 256

CAPPED = "the cap of"  # how the refusal of a request opens


class Budget:
    """A request first sets aside the most that it can use. It belongs to one event loop."""

    def __init__(self, settings: Settings, price: Callable[[int, int], float | None]) -> None:
        self._settings = settings
        self._price = price
        self._requests, self._tokens, self._cost = 0, 0, 0.0
        self._held: list[tuple[int, float]] = []
        self._waiting: list[anyio.Event] = []

    def charge(self, reply: Reply) -> None:
        self._requests += 1
        self._tokens += reply.input_tokens + reply.output_tokens
        self._cost += reply.cost or 0

    @asynccontextmanager
    async def reserve(self, prompt: str) -> AsyncIterator[int]:
        """Gives the most tokens that the reply may have. `charge` the reply before leaving."""
        asked = len(prompt.encode()) // 2 + 16  # well above what tokenisers make of prose and code
        while True:
            room, cap = self._room(asked)
            if not self._held or (room == self._settings.reply_tokens and len(self._held) < MOST_AT_ONCE):
                break
            self._waiting.append(anyio.Event())  # those under way will use less than they hold
            await self._waiting[-1].wait()
        if room < min(_SHORTEST_USEFUL_REPLY, self._settings.reply_tokens):
            raise BudgetError(f"{CAPPED} {cap} leaves no room for another request")
        hold = (asked + room, self._price(asked, room) or 0)
        self._held.append(hold)
        try:
            yield room
        finally:
            self._held.remove(hold)
            while self._waiting:
                self._waiting.pop(0).set()

    def _room(self, asked: int) -> tuple[int, str]:
        """The longest reply that fits, and the cap that limits it."""
        caps = self._settings
        if self._requests + len(self._held) >= caps.max_requests:
            return 0, f"{caps.max_requests} on requests (--max-requests)"
        tokens = caps.max_tokens - self._tokens - sum(tokens for tokens, _ in self._held) - asked
        money = caps.max_cost - self._cost - sum(cost for _, cost in self._held)
        lengths = range(1, caps.reply_tokens + 1)
        affordable = bisect_right(lengths, money, key=lambda length: self._price(asked, length) or 0)
        if tokens < affordable:
            return tokens, f"{caps.max_tokens:,} tokens (--max-tokens)"
        return affordable, f"${caps.max_cost:g} (--max-cost)"
