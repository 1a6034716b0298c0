"""Seeded rows of inputs: resets, corner values, bursts and long holds, or every value if there are few."""

import random
from collections.abc import Callable, Iterable, Iterator
from itertools import count, islice

from gatewright.checks.compare.drive import Drive

EXHAUSTIVE_BITS = 12

_Values = Callable[[], int]


def stimulus(drive: Drive, seed: int, length: int) -> list[int]:
    """About `length` rows. They keep held and one-hot inputs legal; `bench.legalise` sees to the other rules.

    Clocks start at 0, and data never changes in the same row as a clock.
    """
    draw = random.Random(seed)
    places = drive.places
    held = sum(value << places[name, 0] for name, value in drive.rules.held.items())
    free = [1 << place for pin, place in places.items() if pin[0] not in drive.rules.held]
    if drive.clocks:
        rows = list(islice(_clocked(drive, draw, length), length))
    elif len(free) <= EXHAUSTIVE_BITS and not drive.rules.one_hot:
        rows = [0]
        for bit in free:  # in Gray order: a change of one bit shows what a process is not sensitive to
            rows += [row | bit for row in reversed(rows)]
        rows += islice(_data(drive, draw, 16), min(length, 8 * len(rows)))
    else:
        rows = list(islice(_data(drive, draw, 16), length))
    keep = sum(free)
    return [row & keep | held for row in rows]


def marathon(drive: Drive, seed: int, length: int) -> list[int]:
    """For what only a long count shows: a reset, then steady inputs. They are all 1 at first, and later drawn again."""
    draw, places = random.Random(seed), drive.places
    clocks, resets = drive.clock_mask, drive.mask(*(reset.name for reset in drive.resets))
    idle = drive.mask(*(reset.name for reset in drive.resets if not reset.active_high))
    start = stimulus(drive, seed, 1)[0]
    free = sum(1 << place for place in places.values()) & ~clocks & ~resets
    free &= ~drive.mask(*drive.rules.held, *(name for group in drive.rules.one_hot for name in group))
    rows = []
    later = [(draw.getrandbits(len(places)) & free, 16) for _ in range(8 if free else 0)]
    for values, share in ((free, 2 if later else 1), *later):
        row = start & ~free & ~resets | values | idle
        rows += [row ^ resets, row ^ resets | clocks, *[row, row | clocks] * (length // share // 2)]
    return rows


def after_one_reset(drive: Drive, rows: Iterable[int]) -> list[int]:
    """`rows` with no reset but one before them, so that counts get far and pointers wrap around."""
    resets = drive.mask(*(reset.name for reset in drive.resets))
    idle = drive.mask(*(reset.name for reset in drive.resets if not reset.active_high))
    return [*reset_cycle(drive), *(row & ~resets | idle for row in rows)]


def reset_cycle(drive: Drive) -> list[int]:
    """The clocks rise and fall."""
    low, high = marathon(drive, 0, 0)[:2]
    return [low, high, low]


def _clocked(drive: Drive, draw: random.Random, length: int) -> Iterator[int]:
    clocks = [1 << drive.places[pin] for pin in drive.clocks]
    resets = [drive.mask(reset.name) for reset in drive.resets]
    idle = sum(drive.mask(reset.name) for reset in drive.resets if not reset.active_high)
    keep, level = ~(sum(clocks) | sum(resets)), 0
    for episode in count():
        # The longer that an episode may last, the fewer there are: each length gets about the same share of the rows.
        cycles = min(max(length // 8, 16), 16 << (episode + 1 & -(episode + 1)).bit_length() - 1)
        data = _data(drive, draw, cycles)
        speeds = [draw.choice((1, 1, 0.5, 0.2)) if episode else 1 for _ in clocks]
        noise = draw.choice((0, 0, 0.02, 0.3)) if cycles == 16 and episode else 0
        row = next(data)
        for cycle in range(cycles):
            asserted = sum(reset for reset in resets if cycle < 1 + (not episode) or draw.random() < noise)
            ticking = [c for c, speed in zip(clocks, speeds, strict=True) if asserted or draw.random() < speed]
            for half in range(2):
                if not half or (cycles == 16 and draw.random() < 0.5):  # also while the clock is high
                    row = next(data)
                    glitch = draw.choice(resets) if half and resets and draw.random() < noise else 0
                    yield row & keep | idle ^ (asserted | glitch) | level
                level ^= sum(ticking) or draw.choice(clocks)
                yield row & keep | idle ^ asserted | level


def _data(drive: Drive, draw: random.Random, burst: int) -> Iterator[int]:
    """Each port keeps one manner for a burst of rows."""
    places = drive.places
    groups = [[1 << place for (name, _), place in places.items() if name in group] for group in drive.rules.one_hot]
    row = 0
    while True:
        ports = [(_manner(draw, port.width), places[port.name, 0]) for port in drive.inputs]
        twins = draw.random() < 0.15
        for _ in range(draw.randint(burst // 2, 2 * burst)):
            if twins and places:  # near the last row, where comparisons and carries change
                row ^= 1 << draw.randrange(len(places))
            else:
                row = sum(values() << place for values, place in ports)
            for group in groups:
                row = row & ~sum(group) | draw.choice(group)
            yield row


def _manner(draw: random.Random, width: int) -> _Values:
    ones, bits = (1 << width) - 1, draw.getrandbits
    corners = (0, 1, ones, ones - 1, ones >> 1, ones ^ ones >> 1, ones // 3, 1 << draw.randrange(width))
    fixed, counter = draw.choice((0, ones, ones, bits(width))), count(draw.choice(corners))
    manners: list[_Values] = [
        lambda: bits(width),
        lambda: bits(width),
        lambda: fixed,
        lambda: fixed if draw.random() < 0.9 else bits(width),
        lambda: draw.choice(corners),
        lambda: bits(min(width, 4)) if bits(1) else bits(width) & bits(width) & bits(width),
        lambda: next(counter) & ones,
    ]
    return draw.choice(manners if width > 1 else manners[1:4])
