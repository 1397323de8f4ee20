"""Cables and curves that have to be followed all the way.

The options are a run of whole numbers. It is drawn first, then the gold among them, and then an image is made to fit.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from random import Random
from typing import NamedTuple

import numpy as np

from spatial_tasks.generate.drafts import Draft, Solution, choice, sentences, shuffled
from spatial_tasks.generate.drawing import Drawing
from spatial_tasks.generate.paving import paved
from spatial_tasks.generate.registry import Need, family
from spatial_tasks.generate.steps import Fact
from spatial_tasks.generate.weave import CROSSING, MIDWAY, Cable, Weave, shared_tiles, woven
from spatial_tasks.generate.world import Scene

_CABLES = (
    "The picture shows cables, each of which is a closed loop. Cables never fork or touch. At a crossing both strands "
    "go straight on, and the lower one is drawn with a gap."
)
_CROSSING_SHARE = 0.55
_START_RADIUS_PX, _DOT_RADIUS_PX = 12, 7
_ROOM_PX = 13
"""From the middle of a dot to that of the curve."""
_TRIES = 100
"""Enough that the highest counts of loops, which often fail, are hardly ever missed."""

PixelPlace = tuple[int, int]
"""From the left, and from the top."""


class _TracingLevel(NamedTuple):
    rings: int
    size_px: int
    options: int
    amount: range
    """By family: the cable's crossings with others, the lowest option, or the dots."""


class CablePassed(NamedTuple):
    crossings: int
    own: int
    """How many of them are with itself."""

    def words(self) -> str:
        return f"The cable with the dot has {self.crossings} crossings, of which {self.own} are with itself."


class PlacesCounted(NamedTuple):
    what: str
    places: Sequence[PixelPlace]

    def words(self) -> str:
        places = ", ".join(map(str, self.places))
        return f"{self.what}, in pixels from the left and the top: {places}. That makes {len(self.places)}."


class LoopFollowed(NamedTuple):
    top: PixelPlace
    gaps: int

    def words(self) -> str:
        return f"One loop has its top at pixel {self.top}, and is the lower strand at {self.gaps} of its crossings."


@family(
    "Tracing",
    needs=Need.NOTHING,
    levels=(
        _TracingLevel(2, 520, 4, range(10, 20)),
        _TracingLevel(4, 820, 6, range(30, 55)),
        _TracingLevel(5, 1000, 8, range(60, 120)),
    ),
    only_by_name=True,
)
def tangled_cables(scene: Scene, random: Random, level: _TracingLevel) -> Draft | None:
    """How often one cable of a tangle passes over another."""
    if not (found := _long_cable(level, random)):
        return None
    weave, cable = found
    dot = random.choice(list(weave.rim_bends(cable)))[MIDWAY]
    passes = Counter(side // 4 for side in weave.crossings(cable))
    with_others = [side for side in weave.crossings(cable) if passes[side // 4] == 1]
    order = shuffled(random, with_others)
    middle = random.randint(round(0.4 * len(order)), round(0.6 * len(order)))
    lowest = max(1, middle - level.options // 2)

    def solution(overs: int) -> Solution:
        one = weave.with_on_top([*order[:overs], *(side ^ 1 for side in order[overs:])])
        places = _pixels(one.strands([side for side in with_others if one.is_on_top(side)])[:, MIDWAY])
        steps: list[Fact] = [
            CablePassed(len(passes), len(passes) - len(order)),
            PlacesCounted("It passes over another", places),
        ]
        return Solution(str(len(places)), [Drawing(partial(one.image, [dot], _START_RADIUS_PX))], steps)

    text = sentences(
        _CABLES,
        "Follow the cable that has the red dot once all the way round.",
        "How many times does it pass over a different cable? Do not count where it crosses itself.",
    )
    options = range(lowest, lowest + level.options)
    gold = random.choice(options)
    return _asked(text, options, solution(gold), lambda: map(solution, (gold - 1, gold + 1)), random)


@family(
    "Tracing",
    needs=Need.NOTHING,
    levels=(
        _TracingLevel(2, 520, 4, range(1, 4)),
        _TracingLevel(4, 820, 6, range(2, 6)),
        _TracingLevel(5, 1000, 8, range(4, 9)),
    ),
    only_by_name=True,
)
def closed_loops(scene: Scene, random: Random, level: _TracingLevel) -> Draft | None:
    """How many separate loops a tangle has. None of them is small enough to be seen at a glance."""
    lowest, shortest = random.choice(level.amount), level.rings**2 + 2
    options = range(lowest, lowest + level.options)
    gold = random.choice(options)
    if not (weave := next(_weaves(level, _CROSSING_SHARE, gold, shortest, random), None)):
        return None
    change = partial(weave.cuts, shortest=shortest // 2) if gold == lowest else weave.splices
    changes = shuffled(random, (one for cable in weave.cables for one in change(cable)))
    text = sentences(_CABLES, "How many separate cables are there?")
    return _asked(text, options, _loops_of(weave), lambda: (_loops_of(weave.rejoined(*one)) for one in changes), random)


@family(
    "Tracing",
    needs=Need.NOTHING,
    levels=(
        _TracingLevel(2, 520, 4, range(8, 12)),
        _TracingLevel(4, 820, 6, range(24, 36)),
        _TracingLevel(5, 1000, 8, range(85, 105)),
    ),
    only_by_name=True,
)
def inside_the_curve(scene: Scene, random: Random, level: _TracingLevel) -> Draft | None:
    """How many dots are inside one long closed curve."""
    if not (weave := next(_weaves(level, 0, 1, 1, random), None)):
        return None
    paving = weave.paving
    # The curve passes between the two ends of every side, and around each corner 0 of the rim.
    corners = paving.tiles[np.array(weave.cables[0]) // 4]
    room = abs(weave.strands(weave.cables[0])[:, :, None] - paving.points[corners][:, None])
    unfit = {*paving.tiles.ravel()[paving.at_rim], *corners[room.min(axis=1) < _ROOM_PX]}
    inside = shuffled(random, sorted(set(paving.tiles[:, ::2].flat) - unfit))
    outside = shuffled(random, sorted(set(paving.tiles[:, 1::2].flat) - unfit))
    dots = random.choice(level.amount)
    lowest = random.randint(round(0.4 * dots), round(0.6 * dots)) - level.options // 2
    if len(inside) < lowest + level.options or len(outside) < dots - lowest:
        return None

    def solution(count: int) -> Solution:
        places = sorted(_pixels(paving.points[inside[:count]]), key=lambda place: place[::-1])
        shown = paving.points[inside[:count] + outside[: dots - count]]
        drawing = Drawing(partial(weave.image, shown, _DOT_RADIUS_PX))
        return Solution(str(len(places)), [drawing], [PlacesCounted("The dots that are inside", places)])

    text = (
        f"The picture shows one closed curve, which never crosses or touches itself, and {dots} red dots. "
        "How many of the dots are inside the curve?"
    )
    options = range(lowest, lowest + level.options)
    gold = random.choice(options)
    return _asked(text, options, solution(gold), lambda: map(solution, (gold - 1, gold + 1)), random)


def _asked(
    text: str, options: range, solution: Solution, others: Callable[[], Iterable[Solution]], random: Random
) -> Draft:
    right = str(solution.answer)
    wrong = [str(option) for option in options if str(option) != right]
    return choice(random, text, solution.images, right=right, wrong=wrong).solved(solution.steps, others)


def _weaves(level: _TracingLevel, crossing_share: float, cables: int, shortest: int, random: Random) -> Iterator[Weave]:
    for _ in range(_TRIES):
        if weave := woven(paved(level.rings, level.size_px, random), crossing_share, cables, shortest, random):
            yield weave


def _long_cable(level: _TracingLevel, random: Random) -> tuple[Weave, Cable] | None:
    """Return a weave, and a cable of it that reaches the rim and crosses others as often as the level asks."""
    for weave in _weaves(level, _CROSSING_SHARE, level.rings + 1, level.rings**2, random):
        for cable in weave.cables:
            crossings = sum(weave.joins[tile] == CROSSING for tile in shared_tiles(cable))
            if crossings in level.amount and len(weave.rim_bends(cable)):
                return weave, cable
    return None


def _loops_of(weave: Weave) -> Solution:
    steps: list[Fact] = []
    for cable in weave.cables:
        points = np.concatenate((weave.strands(cable), weave.rim_bends(cable))).ravel()
        [top] = _pixels([points[points.imag.argmin()]])
        steps.append(LoopFollowed(top, gaps=sum(not weave.is_on_top(side) for side in weave.crossings(cable))))
    return Solution(str(len(steps)), [Drawing(weave.image)], steps)


def _pixels(points: Iterable[complex]) -> list[PixelPlace]:
    return [(round(point.real), round(point.imag)) for point in points]
