"""Columns of cubes on a square board: how they are drawn, and which of their heights the images settle."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from scipy import ndimage

from spatial_tasks.generate.board_view import BoardView
from spatial_tasks.generate.world import Array, Camera

BoardSquare = tuple[int, int]
"""A row, counted along x from the red edge, and a place in it, counted along y from the green edge."""

_OVERSAMPLING = 2
_THIN_PX, _THICK_PX = 3, 8  # Before the image is reduced.
_RIM = 0.6  # Lengths are in edges of a cube.
_TOP, _OUTLINE = (250, 235, 200), (30, 25, 20)
_WALLS = {(-1, 0): (205, 165, 110), (1, 0): (205, 165, 110), (0, -1): (150, 115, 75), (0, 1): (150, 115, 75)}
_EDGES = {(-1, 0): (220, 50, 50), (1, 0): (60, 110, 230), (0, -1): (50, 170, 70), (0, 1): (160, 70, 200)}


class _HeapFacet(NamedTuple):
    corners: Array
    colour: tuple[int, int, int]
    brinks: Sequence[Array] = ()
    """The ends of a top's edges beyond which the heap drops. Drawn thick, they set it off from the tops behind it."""


@dataclass(frozen=True, eq=False)
class CubeHeap:
    heights: NDArray[np.int64]
    """The cubes on each square. There is at least one."""

    def with_more(self, square: BoardSquare, cubes: int) -> "CubeHeap":
        heights = self.heights.copy()
        heights[square] += cubes
        return CubeHeap(heights)

    def roughness_at(self, square: BoardSquare) -> float:
        """Return a measure of the steps around a column, in which a step that is there counts more than its size."""
        beside = self._neighbours()[:, square[0], square[1]]
        return float(np.sqrt(abs(beside[beside > 0] - self.heights[square])).sum())

    def is_peak(self, square: BoardSquare) -> bool:
        return bool(self.heights[square] > self._neighbours()[:, square[0], square[1]].max())

    def bare_faces(self) -> NDArray[np.int64]:
        """By row, place and storey, how many of a cube's faces touch neither a cube nor the board; -1 for no cube."""
        storeys = np.arange(1, self.heights.max() + 1)
        own = self.heights[..., None]
        walls = (self._neighbours()[..., None] < storeys).sum(axis=0)
        return np.where(storeys <= own, walls + (storeys == own), -1)

    def unsettled(self, views: Sequence[BoardView]) -> list[BoardSquare]:
        """Return the squares whose heights cannot be counted from the board, by steps from one top to the next.

        A step can be counted if one image shows patches of both tops at one end of it, and so the wall between them.
        """
        size = 2 * (len(self.heights) + 2) - 1
        is_linked = np.zeros((size, size), bool)  # Tops are at even places, with the steps between them.
        is_linked[::2, ::2] = is_linked[[0, -1]] = is_linked[:, [0, -1]] = True
        tops = np.pad(self.heights, 1).astype(np.float32)
        for view in views:
            shown = view.shown_patches(tops).reshape(2, 2, *tops.shape)  # By a corner's end along x, and along y.
            is_linked[1::2, ::2] |= (shown[1, :, :-1] & shown[0, :, 1:]).any(axis=0)
            is_linked[::2, 1::2] |= (shown[:, 1, :, :-1] & shown[:, 0, :, 1:]).any(axis=0)
        parts, _ = ndimage.label(is_linked)
        return [(int(row), int(place)) for row, place in np.argwhere(parts[2:-2:2, 2:-2:2] != parts[0, 0])]

    def image(self, camera: Camera) -> Image.Image:
        image = Image.new("RGB", (camera.width * _OVERSAMPLING, camera.height * _OVERSAMPLING), "white")
        draw = ImageDraw.Draw(image)
        for corners, colour, brinks in (*self._rim(), *self._faces_from_the_back(camera)):
            pixels = [(x, y) for x, y in camera.project(corners) * _OVERSAMPLING]
            draw.polygon(pixels, colour)
            draw.line([*pixels, pixels[0]], _OUTLINE, _THIN_PX)
            for ends in brinks:
                draw.line((camera.project(ends) * _OVERSAMPLING).ravel().tolist(), _OUTLINE, _THICK_PX)
        return image.reduce(_OVERSAMPLING)

    def _neighbours(self) -> NDArray[np.int64]:
        around = np.pad(self.heights, 1)
        return np.array([around[:-2, 1:-1], around[2:, 1:-1], around[1:-1, :-2], around[1:-1, 2:]])

    def _rim(self) -> Iterator[_HeapFacet]:
        half = len(self.heights) / 2
        ends = ((half, -1), (half, 1), (half + _RIM, 1), (half + _RIM, -1))
        for (x, y), colour in _EDGES.items():
            corners = [(half + out * (x + y * way), half + out * (y + x * way), 0) for out, way in ends]
            yield _HeapFacet(np.array(corners), colour)

    def _faces_from_the_back(self, camera: Camera) -> Iterator[_HeapFacet]:
        around, eye = np.pad(self.heights, 1), camera.position[:2]
        squares = product(range(len(self.heights)), repeat=2)
        for row, place in sorted(squares, key=lambda square: -np.abs(np.add(square, 0.5) - eye).sum()):
            height, brinks = self.heights[row, place], []
            for (x, y), colour in _WALLS.items():
                middle, along = np.array([row + (1 + x) / 2, place + (1 + y) / 2]), np.array([y, x]) / 2
                one, other = middle + along, middle - along
                bare_storeys = range(around[row + 1 + x, place + 1 + y], height)
                if bare_storeys:
                    brinks.append(np.array([(*one, height), (*other, height)]))
                if (eye - middle) @ (x, y) > 0:
                    for z in bare_storeys:
                        yield _HeapFacet(np.array([(*one, z), (*other, z), (*other, z + 1), (*one, z + 1)]), colour)
            top = np.array([(row + x, place + y, height) for x, y in ((0, 0), (1, 0), (1, 1), (0, 1))])
            yield _HeapFacet(top, _TOP, brinks)
