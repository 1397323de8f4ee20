"""Tell from a coarse grid of colours whether one image is a copy of another, though it be cropped or grey."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.ndimage import laplace, morphological_gradient

CELLS = 24
"""A grid has so many on each side."""
Grid = NDArray[np.float32]
"""Rows, columns and channels. It has one channel if it is compared with a grey image."""

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # As Pillow, OpenCV and torchvision make an image grey.
_MOST_TINT = 3
# Limits on the difference between two grids, in levels of 255. Over all cells it is a root mean square, and must be
# less where the image itself hardly varies.
MOST_OVERALL, _MOST_OF_THE_CONTRAST = 9, 0.3
# The limit in each cell lets one changed object tell two scenes apart. It is higher at an edge, which resizing moves.
_MOST_IN_A_CELL, _MOST_OF_AN_EDGE = 24, 0.4
_MOST_CROPPED = 0.1
_STEPS = 8
_LEAST_DETAIL, _LEAST_SHARE_WITH_DETAIL = 6, 0.4


def grid_of(small: Image.Image) -> NDArray[np.uint8]:
    return np.asarray(small.reduce(small.width // CELLS))


def is_grey(grid: Grid) -> bool:
    return bool(np.abs(grid - grid[..., 1:2]).max() <= _MOST_TINT)


def in_grey(grids: Grid) -> Grid:
    grey: Grid = np.einsum("...c,c", grids, _LUMA)
    return grey[..., None]


def contrast_of(grid: Grid) -> float:
    return float(np.sqrt(grid.var(axis=(0, 1)).mean()))


def gaps_between(grids: Grid, copy: Grid) -> NDArray[np.float32]:
    """Return the root mean square of each grid's difference from one other."""
    differences = (grids - copy).reshape(len(grids), -1)
    gaps: NDArray[np.float32] = np.sqrt(np.einsum("ij,ij->i", differences, differences) / copy.size)
    return gaps


def agree(original: Grid, copy: Grid) -> bool:
    if gaps_between(original[None], copy)[0] > min(MOST_OVERALL, _MOST_OF_THE_CONTRAST * contrast_of(original)):
        return False
    edges = morphological_gradient(np.stack([original, copy]), size=(1, 3, 3, 1)).min(axis=0)
    return bool((np.abs(original - copy) <= _MOST_IN_A_CELL + _MOST_OF_AN_EDGE * edges).all())


def has_detail(grid: Grid) -> bool:
    """Without it, as with a few shapes on a plain background, a crop looks just like shapes that have moved."""
    return bool((np.abs(laplace(grid.mean(axis=2))) >= _LEAST_DETAIL).mean() >= _LEAST_SHARE_WITH_DETAIL)


def cropped_like(small: Image.Image, copy: Grid) -> Grid:
    """Return the grid of the crop that is most like a copy. Its four sides are fitted by Gauss-Newton steps."""
    grey = small.convert("F")
    target = (copy if copy.shape[2] == 1 else in_grey(copy))[..., 0]
    down, across = np.gradient(target, 1 / CELLS)
    x = (np.arange(CELLS) + 0.5) / CELLS
    y = x[:, None]
    # How each cell changes as the left, top, right and bottom side move.
    slopes = np.stack([across * (1 - x), down * (1 - y), across * x, down * y]).reshape(4, -1)
    step_from = np.linalg.pinv(slopes @ slopes.T) @ slopes
    box = np.array([0.0, 0.0, 1.0, 1.0])
    lowest, highest = box - _MOST_CROPPED * box, box + _MOST_CROPPED * (1 - box)
    for _ in range(_STEPS):
        box = np.clip(box + step_from @ (target - _grid_in(grey, box)).ravel(), lowest, highest)
    grid = _grid_in(small, box)
    return in_grey(grid) if copy.shape[2] == 1 else grid


def _grid_in(small: Image.Image, box: NDArray[np.float64]) -> Grid:
    left, top, right, bottom = box * small.width
    return grid_of(small.resize(small.size, Image.Resampling.BICUBIC, (left, top, right, bottom))).astype(np.float32)
