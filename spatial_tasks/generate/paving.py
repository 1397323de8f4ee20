"""A disc that is paved with nearly square tiles, which form no rows or columns. A point is a complex number."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from random import Random

import numpy as np
from numpy.typing import NDArray

from spatial_tasks.generate.drafts import shuffled

Points = NDArray[np.complex128]
_MARGIN_PX = 42
_ROUNDS = 40
_SQUARE = 1j ** np.arange(4)


@dataclass(frozen=True, eq=False)
class Paving:
    """Side `4 * tile + n` runs from a tile's corner n to its next."""

    size_px: int
    points: Points
    tiles: NDArray[np.int64]
    """For each, the numbers of its four points. Those of corners 0 and 2 are never a corner 1 or 3."""

    @cached_property
    def across(self) -> list[int]:
        """For each side, the one that lies against it. At the rim, it is the next one around a corner 0."""
        starts, ends = self.tiles.ravel().tolist(), np.roll(self.tiles, -1, axis=1).ravel().tolist()
        sides = {pair: side for side, pair in enumerate(zip(starts, ends, strict=True))}
        found = [sides.get((end, start), -1) for start, end in sides]
        leaving = {start: side for (start, _), side in sides.items() if found[side] < 0 and side % 4 == 0}
        for (_, end), side in sides.items():
            if found[side] < 0 and side % 4 == 3:
                found[side], found[leaving[end]] = leaving[end], side
        return found

    @cached_property
    def middles(self) -> Points:
        """Of each side."""
        return np.asarray(self.points[self.tiles] + self.points[np.roll(self.tiles, -1, axis=1)]).ravel() / 2

    @cached_property
    def inwards(self) -> Points:
        """For each side, the direction to the middle of its tile from that of the tile against it."""
        ways = np.repeat(self.points[self.tiles].mean(axis=1), 4) - self.middles
        ways = np.where(self.at_rim, ways, ways - ways[self.across])
        return np.asarray(ways / abs(ways))

    @cached_property
    def at_rim(self) -> NDArray[np.bool_]:
        """For each side, whether no other lies against it."""
        return np.asarray(abs(self.middles - self.middles[self.across]) > 1)


def paved(rings: int, size_px: int, random: Random) -> Paving:
    """Cut a disc into rings of triangles, join pairs of them, and cut each face into a tile for each of its corners."""
    from scipy.spatial import Delaunay

    circles = (
        ring / rings * np.exp(2j * np.pi * (np.arange(6 * ring) + random.random()) / (6 * ring))
        for ring in range(1, rings + 1)
    )
    points: list[complex] = [0j, *chain(*circles)]
    triangles = Delaunay(np.column_stack((np.real(points), np.imag(points)))).simplices.tolist()
    rim = list(range(len(points) - 6 * rings, len(points)))
    numbers: dict[frozenset[int], int] = {}

    def middle(*corners: int) -> int:
        if frozenset(corners) not in numbers:
            numbers[frozenset(corners)] = len(points)
            points.append(sum(points[corner] for corner in corners) / len(corners))
        return numbers[frozenset(corners)]

    tiles = np.array(
        [
            (corner, middle(corner, face[(place + 1) % len(face)]), middle(*face), middle(corner, face[place - 1]))
            for face in _paired(triangles, random)
            for place, corner in enumerate(face)
        ]
    )
    rim += [middle(corner, rim[place - 1]) for place, corner in enumerate(rim)]
    even = _evened(np.array(points), tiles, rim)
    return Paving(size_px, even * (size_px / 2 - _MARGIN_PX) + size_px / 2 * (1 + 1j), tiles)


def _paired(triangles: Sequence[Sequence[int]], random: Random) -> list[Sequence[int]]:
    """Join triangles that share a side into faces of four corners, but leave three faces or more at each point."""
    beside = {(one[n - 2], one[n - 1]): (number, one[n]) for number, one in enumerate(triangles) for n in range(3)}
    faces_at: dict[int, int] = defaultdict(int)
    for start, end in beside:
        faces_at[start] += 1 if (end, start) in beside else 2  # The outside counts as a face.
    single = dict(enumerate(triangles))
    faces: list[Sequence[int]] = []
    for start, end in shuffled(random, (pair for pair in beside if pair[::-1] in beside)):
        (first, left), (second, right) = beside[start, end], beside[end, start]
        if first in single and second in single and min(faces_at[start], faces_at[end]) > 3:
            del single[first], single[second]
            faces_at[start] -= 1
            faces_at[end] -= 1
            faces.append((start, right, end, left))
    return [*faces, *single.values()]


def _evened(points: Points, tiles: NDArray[np.int64], rim: Sequence[int]) -> Points:
    """Pull each tile towards a square, all of one size, while the rim stays on the unit circle."""
    half_diagonal, shares = np.sqrt(np.pi / len(tiles) / 2), np.bincount(tiles.ravel())
    for _ in range(_ROUNDS):
        corners = points[tiles]
        turns = (corners / _SQUARE).mean(axis=1, keepdims=True)
        squares = corners.mean(axis=1, keepdims=True) + half_diagonal * turns / abs(turns) * _SQUARE
        points = np.zeros_like(points)
        np.add.at(points, tiles, squares)
        points /= shares
        points[rim] /= abs(points[rim])
    return points
