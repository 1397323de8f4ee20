"""Closed cables on a paving. In each tile two strands cross, or bend away from each other."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from spatial_tasks.generate.paving import Paving, Points

CROSSING, BENDS = 2, (1, 3)
"""The joins. A strand that enters a tile by one side leaves it by the side `side ^ join`."""
_INK, _DOT = (20, 40, 110), (235, 30, 30)
_CABLE_PX, _GAP_PX = 5, 17
_APART_PX, _STUB_PX, _LEAST_ANGLE_DEG = 17, 17, 58
_FINE = 2
"""How many times as large an image is drawn at first, to smooth its lines."""
_ALONG = np.linspace(0, 1, 13)
_BEZIER = np.array([(1 - _ALONG) ** 3, 3 * _ALONG * (1 - _ALONG) ** 2, 3 * _ALONG**2 * (1 - _ALONG), _ALONG**3])
MIDWAY = len(_ALONG) // 2
_INNER_REACH, _RIM_REACH = 0.28, -0.65
_CHANGES = 300

Cable = Sequence[int]
"""The sides by which it enters tiles, in order."""


@dataclass(frozen=True)
class Weave:
    paving: Paving
    allowed: Sequence[Sequence[int]]
    """For each tile, the joins that it may be given."""
    joins: Sequence[int]
    """For each tile."""
    uppers: Sequence[int]
    """For each tile, 0 if the strand between its even sides is on top where they cross, and else 1."""

    @cached_property
    def cables(self) -> list[Cable]:
        across = self.paving.across
        found: list[Cable] = []
        is_used = [False] * len(across)
        for start in range(len(across)):
            cable, side = [], start
            while not is_used[side]:
                way_out = side ^ self.joins[side // 4]
                is_used[side] = is_used[way_out] = True
                cable.append(side)
                side = across[way_out]
            if cable:
                found.append(cable)
        return found

    def rejoined(self, tile: int, join: int) -> "Weave":
        return replace(self, joins=[*self.joins[:tile], join, *self.joins[tile + 1 :]])

    def cuts(self, cable: Cable, shortest: int) -> list[tuple[int, int]]:
        """Return each tile and join that would cut a cable into two, of `shortest` strands or more."""
        firsts: dict[int, int] = {}
        found = []
        for place, side in enumerate(cable):
            tile = side // 4
            first = firsts.setdefault(tile, place)
            if shortest <= place - first <= len(cable) - shortest:
                first_way_out = cable[first] ^ self.joins[tile]
                found.append((tile, side ^ first_way_out))
        return [(tile, join) for tile, join in found if join in self.allowed[tile]]

    def splices(self, cable: Cable) -> list[tuple[int, int]]:
        """Return each tile and join that would make one cable of this and another."""
        return [(tile, join) for tile in shared_tiles(cable) for join in self.allowed[tile] if join != self.joins[tile]]

    def with_on_top(self, sides: Iterable[int]) -> "Weave":
        uppers = list(self.uppers)
        for side in sides:
            uppers[side // 4] = side % 2
        return replace(self, uppers=uppers)

    def crossings(self, cable: Cable) -> list[int]:
        return [side for side in cable if self.joins[side // 4] == CROSSING]

    def is_on_top(self, side: int) -> bool:
        return self.uppers[side // 4] == side % 2

    def strands(self, sides: ArrayLike) -> Points:
        """Return points along each of the strands that start at these sides."""
        starts = np.asarray(sides, int)
        return _curves(self.paving, starts, starts ^ np.array(self.joins)[starts // 4], _INNER_REACH)

    def rim_bends(self, cable: Iterable[int]) -> Points:
        """Return points along each of the bends that lead to these sides from outside the paving."""
        ends = np.array([side for side in cable if self.paving.at_rim[side]], int)
        return _curves(self.paving, ends, np.array(self.paving.across)[ends], _RIM_REACH)

    def image(self, dots: Iterable[complex] = (), dot_radius_px: int = 0) -> Image.Image:
        import cv2

        pixels = np.full((self.paving.size_px * _FINE, self.paving.size_px * _FINE, 3), 255, np.uint8)

        def draw(lines: Points, colour: tuple[int, int, int], width_px: int) -> None:
            places = np.stack((lines.real, lines.imag), axis=-1) * _FINE
            cv2.polylines(pixels, list(places.round().astype(np.int32)), False, colour, width_px * _FINE)

        sides = [side for cable in self.cables for side in cable]
        upper = self.strands([side for side in self.crossings(sides) if self.is_on_top(side)])
        draw(np.concatenate((self.strands(sides), self.rim_bends(sides))), _INK, _CABLE_PX)
        draw(upper[:, MIDWAY - 2 : MIDWAY + 3], (255, 255, 255), _GAP_PX)
        draw(upper, _INK, _CABLE_PX)
        draw(np.array([(dot, dot) for dot in dots]), _DOT, 2 * dot_radius_px)
        return Image.fromarray(pixels).reduce(_FINE)


def clear_joins(paving: Paving) -> list[list[int]]:
    """Return each tile's joins in which bends keep apart, or strands cross at a wide angle and far from the sides."""
    firsts = 4 * np.arange(len(paving.tiles))
    are_clear = {}
    for join in BENDS:
        one, other = (_curves(paving, sides, sides ^ join, _INNER_REACH) for sides in (firsts, firsts + 2))
        are_clear[join] = abs(one[:, :, None] - other[:, None]).min(axis=(1, 2)) >= _APART_PX
    one, other = (_curves(paving, sides, sides ^ CROSSING, _INNER_REACH) for sides in (firsts, firsts + 1))
    angles = abs(np.angle(np.gradient(one, axis=1) / np.gradient(other, axis=1), deg=True)[:, MIDWAY])
    stubs = abs(paving.middles.reshape(-1, 4) - one[:, [MIDWAY]]).min(axis=1)
    are_centred = abs(one - other)[:, MIDWAY] < _CABLE_PX
    are_clear[CROSSING] = (abs(angles - 90) <= 90 - _LEAST_ANGLE_DEG) & (stubs >= _STUB_PX) & are_centred
    return [[join for join in are_clear if are_clear[join][tile]] for tile in range(len(firsts))]


def woven(paving: Paving, crossing_share: float, cables: int, shortest: int, random: Random) -> Weave | None:
    """Weave so many cables, each of `shortest` strands or more, by joining the shortest and cutting the longest."""
    allowed = [[join for join in joins if crossing_share or join in BENDS] for joins in clear_joins(paving)]
    if not all(allowed):
        return None
    weights = {CROSSING: crossing_share} | dict.fromkeys(BENDS, (1 - crossing_share) / 2)
    joins = [random.choices(some, [weights[join] for join in some])[0] for some in allowed]
    weave = Weave(paving, allowed, joins, [random.randrange(2) for _ in joins])
    for _ in range(_CHANGES):
        least, most = min(weave.cables, key=len), max(weave.cables, key=len)
        if len(least) < shortest or len(weave.cables) > cables:
            changes = weave.splices(least)
        elif len(weave.cables) < cables:
            changes = weave.cuts(most, shortest)
        else:
            return weave
        if not changes:
            return None
        weave = weave.rejoined(*random.choice(changes))
    return None


def shared_tiles(cable: Cable) -> list[int]:
    """Return the tiles that it shares with another cable."""
    return [tile for tile, passes in Counter(side // 4 for side in cable).items() if passes == 1]


def _curves(paving: Paving, starts: ArrayLike, ends: ArrayLike, reach: float) -> Points:
    """Return curves between the middles of sides, at right angles to both. A negative `reach` leads outwards."""
    sides = np.column_stack((starts, ends))
    tips = paving.middles[sides]
    handles = tips + reach * abs(tips[:, :1] - tips[:, 1:]) * paving.inwards[sides]
    return np.asarray(np.column_stack((tips[:, 0], handles, tips[:, 1])) @ _BEZIER)
