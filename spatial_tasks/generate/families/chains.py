"""Mental rotation in space, of chains of cubes. The viewer's x points to the right, y down and z ahead."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, product
from random import Random
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw
from scipy.spatial.transform import Rotation

from spatial_tasks.generate.drafts import Draft, shuffled
from spatial_tasks.generate.families.rotations import COLOURS, which_is_turned
from spatial_tasks.generate.registry import Need, family
from spatial_tasks.generate.world import Array, Scene

_CUBE_PX = 33
_PANEL_PX = {3: 230, 4: 290, 7: 380}
"""By the number of arms."""
_SQUARE = np.array([(-0.5, -0.5), (-0.5, 0.5), (0.5, 0.5), (0.5, -0.5)])
_RIGHT, _LEFT, _U, _Z = "a right-handed screw", "a left-handed screw", "a U", "a Z"
"""What three arms in a row can make. No rotation turns one into another."""
_SCREWS = (_RIGHT, _LEFT)
_TURNS_TRIED = 1500

_Bends = Sequence[Sequence[str]]
"""For each three arms in a row, what they make in one candidate or another."""


class ChainShape(NamedTuple):
    name: str
    arms: Sequence[int]
    """From the red end, the steps from cube to cube in each."""
    bends: Sequence[str]

    def words(self) -> str:
        arms = ", ".join(map(str, self.arms))
        bends = "; ".join(f"arms {number} to {number + 2} make {bend}" for number, bend in enumerate(self.bends, 1))
        return f"From its red end, {self.name} has arms of {arms} steps: {bends}."


@dataclass(frozen=True, eq=False)
class _CubeChain:
    cubes: Array
    """Their centres, from the red one to the blue one."""
    turn: Array

    def image(self) -> Image.Image:
        """Draw the cubes from the back to the front."""
        larger = 2  # It is drawn larger and then shrunk, for smooth edges.
        turn, panel = self.turn, _PANEL_PX[len(_arms(self.cubes))]
        centres = self.cubes @ turn.T
        centres -= (centres.min(axis=0) + centres.max(axis=0)) / 2
        image = Image.new("RGB", (panel * larger, panel * larger), "white")
        draw = ImageDraw.Draw(image)
        grey, red, blue = COLOURS[:3]
        colours = [red, *(grey for _ in centres[1:-1]), blue]
        for number in np.argsort(-centres[:, 2]):
            for axis in range(3):
                normal, sides = turn[:, axis] * -np.sign(turn[2, axis]), np.delete(turn, axis, axis=1).T
                corners = (centres[number] + normal / 2 + _SQUARE @ sides)[:, :2] * _CUBE_PX + panel / 2
                fill = colours[number] * (0.72 + 0.28 * normal @ (-0.4, -0.8, -0.45))
                draw.polygon([tuple(corner) for corner in corners * larger], tuple(map(int, fill)), "black", width=2)
        return image.reduce(larger)

    def mirrored(self) -> "_CubeChain":
        flip = np.diag([-1, 1, 1])
        return _CubeChain(self.cubes @ flip, flip @ self.turn @ flip)

    def as_reference(self, random: Random) -> "_CubeChain":
        return replace(self, turn=_clear_turn(self.cubes, random, unlike=self.turn))

    def can_become(self, other: "_CubeChain") -> bool:
        return self.fact("", other) == other.fact("", other)

    def fact(self, title: str, reference: "_CubeChain") -> ChainShape:
        ways, lengths = zip(*_arms(self.cubes), strict=True)
        bends = [_bend(*np.array(ways[first : first + 3])) for first in range(len(ways) - 2)]
        return ChainShape("the reference" if title == "reference" else title, lengths, bends)


@family(
    "Maps and rotations",
    needs=Need.NOTHING,
    levels=(None, (_SCREWS, (*_SCREWS, _U)), (_SCREWS, _SCREWS, _SCREWS, (_U,), (_Z,))),
)
def rotation_3d(scene: Scene, random: Random, bends: _Bends | None) -> Draft | None:
    """Which chain of cubes is the reference, turned in space."""
    if not (chains := _near_misses(bends, random) if bends else _two_screws(random)):
        return None
    reference, *candidates = chains
    return which_is_turned(random, "turned in space", reference, candidates, may_claim=not bends)


def _two_screws(random: Random) -> list[_CubeChain]:
    """Return a reference, and then two chains of three arms with their mirror images."""
    figures = []
    lengths = random.sample(list(product((2, 3), repeat=3)), 2)
    if lengths[0] == lengths[1][::-1]:  # Only their colours would differ.
        return []
    for arms in lengths:
        cubes = _laid_out(np.eye(3), arms)
        figures += [cubes, cubes * (1, 1, -1)]
    random.shuffle(figures)
    first = _clear_turn(figures[0], random)
    turned = [_CubeChain(cubes, _clear_turn(cubes, random, unlike=first)) for cubes in figures]
    return [_CubeChain(figures[0], first), *turned]


def _near_misses(bends: _Bends, random: Random) -> list[_CubeChain]:
    """Return a reference, and then chains with the same arms, in every combination of the bends."""
    lengths = random.choices((2, 3), k=len(bends) + 2)
    rng = np.random.default_rng(random.getrandbits(64))
    turns = Rotation.from_quat(rng.normal(size=(_TURNS_TRIED, 4))).as_matrix()
    turns = turns[_shows_three_faces(turns)]
    pairs = []
    for chosen in product(*shuffled(random, bends)):
        cubes = _laid_out(_ways(chosen), lengths)
        clear = rng.permutation(turns[_keeps_arms_apart(turns, cubes)])
        others = [turn for turn in clear if _are_unlike(turn, clear[0])]
        if not others:
            return []
        pairs.append((_CubeChain(cubes, others[0]), _CubeChain(cubes, clear[0])))
    reference, _ = random.choice(pairs)
    return [reference, *(candidate for _, candidate in pairs)]


def _ways(bends: Sequence[str]) -> Array:
    """Return the direction of each arm."""
    ways = list(np.eye(3)[:2])
    for bend in bends:
        first, second = ways[-2:]
        ways.append({_RIGHT: np.cross(first, second), _LEFT: np.cross(second, first), _U: -first, _Z: first}[bend])
    return np.array(ways)


def _bend(first: Array, second: Array, third: Array) -> str:
    if along := first @ third:
        return _Z if along > 0 else _U
    return _RIGHT if np.cross(first, second) @ third > 0 else _LEFT


def _laid_out(ways: Array, lengths: Sequence[int]) -> Array:
    return np.cumsum([(0, 0, 0), *np.repeat(ways, lengths, axis=0)], axis=0)


def _arms(cubes: Array) -> list[tuple[list[float], int]]:
    """Return each arm's direction, and its steps."""
    return [(way, len(list(steps))) for way, steps in groupby(np.diff(cubes, axis=0).tolist())]


def _clear_turn(cubes: Array, random: Random, unlike: Array | None = None) -> Array:
    """Draw rotations until no cube hides another. For a chain of three arms, some always do."""
    while True:
        turn = Rotation.from_quat([random.gauss(0, 1) for _ in range(4)]).as_matrix()
        is_new = unlike is None or _are_unlike(turn, unlike)
        if is_new and _shows_three_faces(turn) and _gaps(turn, cubes, along=2).min() > 1.1:
            return np.asarray(turn)


def _are_unlike(turn: Array, other: Array) -> bool:
    """Tell whether two rotations are at least 60° apart."""
    return bool(np.trace(turn @ other.T) < 2)


def _shows_three_faces(turns: Array) -> Array:
    """Tell for each rotation whether no arm points at the viewer, and no face is seen edge on."""
    depths = np.abs(turns[..., 2, :])
    return np.asarray((depths.min(axis=-1) > 0.3) & (depths.max(axis=-1) < 0.75))


def _keeps_arms_apart(turns: Array, cubes: Array) -> Array:
    """Tell for each rotation whether a chain fits its panel, shows each cube, and seems nowhere to join itself.

    At a corner one cube may cover part of another, since no view of a long chain avoids that.
    """
    gaps, room = _gaps(turns, cubes, along=4), _PANEL_PX[len(_arms(cubes))] / _CUBE_PX
    shows_each = _gaps(turns, cubes, along=2).min(axis=-1) > 0.85
    return np.asarray(shows_each & (gaps.min(axis=-1) > 1.5) & (gaps.max(axis=-1) < room - 1.8))


def _gaps(turns: Array, cubes: Array, *, along: int) -> Array:
    """Return the distances in the image between cubes that are at least so many steps apart `along` the chain."""
    first, second = np.triu_indices(len(cubes), along)
    return np.asarray(np.linalg.norm(turns[..., :2, :] @ (cubes[first] - cubes[second]).T, axis=-2))
