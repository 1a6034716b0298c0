"""And-inverter graphs: the form in which questions are put to ABC."""

import random
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial

from gatewright.core.lazy import cached_property

# Twice a node's number, plus one if it is inverted.
Literal = int

FALSE, TRUE = 0, 1
MAX_NODES = 3_000_000


class Unmodelled(Exception):
    """The message says why a design cannot be turned into a graph that behaves as it does."""


class Aig:
    """Equal gates are made once. Every latch starts at 0."""

    def __init__(self) -> None:
        self.next: dict[Literal, Literal] = {}  # of each latch
        self.products: set[tuple[Literal, ...]] = set()  # the operands of each multiplier so far
        self._operands: list[tuple[Literal, Literal] | None] = [None]
        self._gates: dict[tuple[Literal, Literal], Literal] = {}

    def copy(self) -> "Aig":
        other = Aig()
        other.next, other.products = dict(self.next), set(self.products)
        other._operands, other._gates = list(self._operands), dict(self._gates)
        return other

    def input(self) -> Literal:
        self._operands.append(None)
        return 2 * len(self._operands) - 2

    def latch(self) -> Literal:
        latch = self.input()
        self.next[latch] = FALSE
        return latch

    def both(self, a: Literal, b: Literal) -> Literal:
        if a < b:
            a, b = b, a
        if b == TRUE or a == b:
            return a
        if b == FALSE or a ^ b == 1:
            return FALSE
        pair = a, b
        if (gate := self._gates.get(pair)) is None:
            if len(self._operands) > MAX_NODES:
                raise Unmodelled(f"the proof would need more than {MAX_NODES:,} gates")
            gate = self._gates[pair] = 2 * len(self._operands)
            self._operands.append(pair)
        return gate

    def either(self, a: Literal, b: Literal) -> Literal:
        return self.both(a ^ 1, b ^ 1) ^ 1

    def differ(self, a: Literal, b: Literal) -> Literal:
        inverted, a, b = (a ^ b) & 1, a & ~1, b & ~1
        return self.either(self.both(a, b ^ 1), self.both(a ^ 1, b)) ^ inverted

    def choose(self, select: Literal, low: Literal, high: Literal) -> Literal:
        return low if low == high else self.either(self.both(select ^ 1, low), self.both(select, high))

    def any(self, literals: Iterable[Literal]) -> Literal:
        level = [literal for literal in literals if literal != FALSE] or [FALSE]
        while len(level) > 1:
            level = [*map(self.either, level[::2], level[1::2]), *level[len(level) & ~1 :]]
        return level[0]

    def split(self, roots: Sequence[Literal], pivot: Literal) -> list[Literal]:
        """The same functions, made apart for each value of the input `pivot`: gates that only it tells apart merge."""
        cone = self.cone(roots, cut=self.next)
        low, high = (self._graft(cone, [at if each == pivot else each for each in cone.inputs]) for at in (FALSE, TRUE))
        return [self.choose(pivot, low[root], high[root]) for root in cone.roots]

    def skip(self, cone: "Cone", steps: int) -> Literal:
        """A signal that can be 1 just if the root of `cone` can. Its first step takes in `steps` more of the cone's."""
        state, early = [FALSE] * len(cone.next), FALSE
        for _ in range(steps):
            root, state = self._copy(cone, state)
            early = self.either(early, root)
        started, latches = self.latch(), [self.latch() for _ in state]
        root, state = self._copy(cone, [self.choose(started, *pair) for pair in zip(state, latches, strict=True)])
        self.next |= {started: TRUE, **dict(zip(latches, state, strict=True))}
        return self.either(root, self.both(started ^ 1, early))

    def merge(self, cone: "Cone", leaders: Mapping[Literal, Literal]) -> tuple[Literal, dict[Literal, Literal]]:
        """Copy `cone`, with each latch in `leaders` replaced by its leader, which must be in the cone and follow none.

        Gives the root and, for each such latch, whether it is about to part from its leader. Up to the first step in
        which one is, the root is that of `cone`.
        """
        own = {latch: self.latch() for latch in cone.latches if latch not in leaders}
        root, state = self._copy(cone, [own[leaders.get(latch, latch)] for latch in cone.latches])
        following = dict(zip(cone.latches, state, strict=True))
        self.next |= {copy: following[latch] for latch, copy in own.items()}
        return root, {latch: self.differ(following[latch], following[leader]) for latch, leader in leaders.items()}

    def _copy(self, cone: "Cone", state: Sequence[Literal]) -> tuple[Literal, list[Literal]]:
        """The root and the next state, after one step with new inputs."""
        copies = self._graft(cone, [*(self.input() for _ in cone.inputs), *state])
        return copies[cone.roots[0]], [copies[literal] for literal in cone.next]

    def _graft(self, cone: "Cone", sources: Sequence[Literal]) -> list[Literal]:
        """What each of the cone's literals is here, given what its inputs and latches are."""
        copies = [FALSE, TRUE]
        for source in sources:
            copies += (source, source ^ 1)
        for a, b in cone.gates:
            gate = self.both(copies[a], copies[b])
            copies += (gate, gate ^ 1)
        return copies

    def cone(self, roots: Sequence[Literal], *, cut: Collection[Literal] = ()) -> "Cone":
        """All that `roots` depend on, now or through latches. Latches that are `cut` become inputs."""
        operands = self._operands
        following = {latch: value for latch, value in self.next.items() if latch not in cut} if cut else self.next
        seen, todo = {0}, [root >> 1 for root in roots]
        while todo:
            if (node := todo.pop()) not in seen:
                seen.add(node)
                if pair := operands[node]:
                    todo += (pair[0] >> 1, pair[1] >> 1)
                elif 2 * node in following:
                    todo.append(following[2 * node] >> 1)
        nodes = sorted(seen)[1:]
        sources = [2 * node for node in nodes if not operands[node]]
        return Cone(
            inputs=[literal for literal in sources if literal not in following],
            latches={literal: following[literal] for literal in sources if literal in following},
            gates={2 * node: pair for node in nodes if (pair := operands[node])},
            roots=roots,
        )


class Cone:
    """A part of a graph, numbered as the AIGER format wants it. `inputs` and `latches` keep their old literals."""

    def __init__(
        self,
        inputs: list[Literal],
        latches: dict[Literal, Literal],
        gates: dict[Literal, tuple[Literal, Literal]],
        roots: Sequence[Literal],
    ) -> None:
        number = {literal: 2 * index for index, literal in enumerate((FALSE, *inputs, *latches, *gates))}
        self.inputs, self.latches = inputs, list(latches)
        self.next = [number[literal & ~1] | literal & 1 for literal in latches.values()]
        self.gates = [(number[a & ~1] | a & 1, number[b & ~1] | b & 1) for a, b in gates.values()]
        self.roots = [number[literal & ~1] | literal & 1 for literal in roots]

    def step(self, inputs: Sequence[int], state: Sequence[int], lanes: int = 1) -> tuple[list[int], list[int]]:
        """The roots' values and the next state. Each bit that is set in `lanes` is a run of its own."""
        values = [0, lanes]
        for value in (*inputs, *state):
            values += (value, value ^ lanes)
        for a, b in self.gates:
            value = values[a] & values[b]
            values += (value, value ^ lanes)
        return [values[root] for root in self.roots], [values[literal] for literal in self.next]

    def follow(self, run: Iterable[Sequence[int]], lanes: int = 1) -> Iterator[list[int]]:
        """The roots' values in each step of a run, given its inputs."""
        state = [0] * len(self.next)
        for inputs in run:
            values, state = self.step(inputs, state, lanes)
            yield values

    def random_run(self, lanes: int) -> Iterator[list[int]]:
        """In some lanes an input is random, and in others nearly always 0 or nearly always 1, as a reset must be."""
        draw = partial(random.Random(0).getrandbits, lanes.bit_length())
        habits = [(draw() | draw(), draw()) for _ in self.inputs]
        while True:
            yield [usual ^ draw() & (~steady | draw() & draw() & draw()) for steady, usual in habits]

    def steps_within(self, work: int, most: int) -> int:
        """How many steps of a random run take about so many operations."""
        return max(8, min(most, work // (len(self.gates) + 4 * len(self.inputs) + 1)))

    @cached_property
    def aiger(self) -> bytes:
        sources = len(self.inputs) + len(self.next)
        sizes = (sources + len(self.gates), len(self.inputs), len(self.next), len(self.roots), len(self.gates))
        lines = [f"aig {' '.join(map(str, sizes))}", *map(str, self.next), *map(str, self.roots), ""]
        content = bytearray("\n".join(lines).encode())
        for node, (a, b) in enumerate(self.gates, sources + 1):
            for delta in (2 * node - max(a, b), abs(a - b)):
                while delta > 127:
                    content.append(delta & 127 | 128)
                    delta >>= 7
                content.append(delta)
        return bytes(content)
