"""Mental rotation in the plane, of patterns of coloured squares."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product
from random import Random
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from spatial_tasks.generate.drafts import Draft, shuffled
from spatial_tasks.generate.families.rotations import COLOURS, which_is_turned
from spatial_tasks.generate.registry import Need, family
from spatial_tasks.generate.steps import Fact
from spatial_tasks.generate.world import Array, Scene

_INITIALS = "-RBGY"
_ASKEW_DEG = [angle for angle in range(60, 301, 15) if angle % 90]
_PANEL_AND_SQUARE_PX = {4: (230, 48), 6: (230, 34), 10: (360, 25)}
"""By the squares along a pattern's side."""


class _PatternLevel(NamedTuple):
    side: int
    places: Sequence[int]
    """For each square that differs between the candidates, the number of places in a row that it may have."""
    is_askew: bool
    """Whether the candidates are turned by other angles than right ones."""


class PatternRows(NamedTuple):
    rows: Sequence[str]

    def words(self) -> str:
        return f"The reference's rows are {', '.join(self.rows)}, with each colour's initial and - for grey."


class TurnedBack(NamedTuple):
    title: str
    clockwise_deg: int
    differing: int

    def words(self) -> str:
        start = f"{self.title} is most like it when turned {self.clockwise_deg}° clockwise"
        return f"{start}, and then {f'{self.differing} squares differ' if self.differing else 'no square differs'}."


@dataclass(frozen=True, eq=False)
class _Pattern:
    cells: Array
    """Each is a place in `COLOURS`."""
    anticlockwise_deg: int = 0

    def image(self) -> Image.Image:
        quarters, rest_deg = divmod(self.anticlockwise_deg, 90)
        panel, side = _PANEL_AND_SQUARE_PX[len(self.cells)]
        border = (panel - side * len(self.cells)) // 2
        image = Image.new("RGB", (panel, panel), "white")
        draw = ImageDraw.Draw(image)
        for (row, column), cell in np.ndenumerate(np.rot90(self.cells, quarters)):
            x, y = border + column * side, border + row * side
            draw.rectangle((x, y, x + side, y + side), tuple(COLOURS[cell].tolist()), "black")
        return image.rotate(rest_deg, Image.Resampling.BICUBIC, fillcolor="white")

    def mirrored(self) -> "_Pattern":
        return _Pattern(np.fliplr(self.cells), -self.anticlockwise_deg % 360)

    def as_reference(self, random: Random) -> "_Pattern":
        return replace(self, anticlockwise_deg=0)

    def can_become(self, other: "_Pattern") -> bool:
        return 0 in self.differences(other)

    def fact(self, title: str, reference: "_Pattern") -> Fact:
        if self is reference:
            return PatternRows(["".join(_INITIALS[cell] for cell in row) for row in self.cells])
        differences = self.differences(reference)
        quarters = differences.index(min(differences))
        return TurnedBack(title, (self.anticlockwise_deg - 90 * quarters) % 360, min(differences))

    def differences(self, other: "_Pattern") -> list[int]:
        """Count the squares that differ after each number of quarter turns anticlockwise."""
        return [int((np.rot90(self.cells, quarters) != other.cells).sum()) for quarters in range(4)]


@family(
    "Maps and rotations",
    needs=Need.NOTHING,
    levels=(None, _PatternLevel(6, (3,), is_askew=False), _PatternLevel(10, (2, 2), is_askew=True)),
)
def rotation_2d(scene: Scene, random: Random, level: _PatternLevel | None) -> Draft | None:
    """Which pattern of coloured squares is the reference, turned in the plane."""
    unlike = _with_squares_moved(level, random) if level else _with_colours_exchanged(random)
    patterns = shuffled(random, map(_Pattern, [*unlike, *map(np.fliplr, unlike)]))
    if any(min(one.differences(other)) < 2 for one, other in combinations(patterns, 2)):
        return None
    if level and level.is_askew:
        angles = random.sample(_ASKEW_DEG, len(patterns))
    else:
        angles = [90 * random.randint(1, 3) for _ in patterns]
    turned = [replace(pattern, anticlockwise_deg=angle) for pattern, angle in zip(patterns, angles, strict=True)]
    return which_is_turned(random, "turned in the plane", patterns[0], turned, may_claim=not level)


def _with_colours_exchanged(random: Random) -> list[Array]:
    cells = shuffled(random, [1, 2, 3, 4, random.randint(1, 4)] + [0] * 11)
    first = np.reshape(cells, (4, 4))
    one, other = random.sample(range(1, 5), 2)
    return [first, np.select([first == one, first == other], [other, one], first)]


def _with_squares_moved(level: _PatternLevel, random: Random) -> list[Array]:
    """Return a pattern with each of a few squares in each of its places, in every combination."""
    colours = random.sample(range(1, len(COLOURS)), 3)
    base = np.reshape(random.choices([0, *colours], k=level.side**2), (level.side, level.side))
    movers = []
    for row, count in zip(random.sample(range(level.side), len(level.places)), level.places, strict=True):
        first = random.randint(0, level.side - count)
        base[row, first : first + count] = 0
        colour = random.choice(colours)
        movers.append([(row, column, colour) for column in range(first, first + count)])
    quarters, patterns = random.randrange(4), []
    for squares in product(*movers):
        cells = base.copy()
        for row, column, colour in squares:
            cells[row, column] = colour
        patterns.append(np.rot90(cells, quarters))
    return patterns
