"""An image's fingerprint, which survives resizing and recompression, and the search for close ones.

It is a perceptual hash, which finds candidates, and a coarse grid of colours, which confirms them. The hash alone is
blind to colour, and among the billions of pairs that a search looks at, some are close by accident.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from imagehash import phash
from numpy.typing import NDArray
from PIL import Image, ImageOps
from scipy.ndimage import morphological_gradient

from spatial_tasks.data.images import decode_image

FORMAT = 1
"""Raise it when an image would get another fingerprint."""
_BITS, _GRID = 64, 24
SIZE = _BITS // 8 + _GRID * _GRID * 3
_DECODED_PX, _SMALL_PX = 128, 48
_MOST_BITS_APART = 18
# Limits on the difference between two grids, in levels of 255. Over all cells it is a root mean square, and must be
# less where the image itself hardly varies.
_MOST_OVERALL, _MOST_OF_THE_CONTRAST = 9, 0.3
# The limit in each cell lets one changed object tell two scenes apart. It is higher at an edge, which resizing moves.
_MOST_IN_A_CELL, _MOST_OF_AN_EDGE = 24, 0.4


def fingerprint(data: bytes) -> bytes:
    return _of(_small(data, upright=True))


def fingerprints_of_copies(data: bytes) -> bytes:
    """Return those of an image and its two flips, both as its EXIF orientation turns it and as it is stored."""
    forms = (_small(data, upright=upright) for upright in (True, False))
    flips = (flip for one in forms for flip in (one, ImageOps.mirror(one), ImageOps.flip(one)))
    return b"".join(dict.fromkeys(map(_of, flips)))


def _small(data: bytes, *, upright: bool) -> Image.Image:
    image = decode_image(data, follows_exif=upright, at_least_px=_DECODED_PX)
    return image.resize((_SMALL_PX, _SMALL_PX), Image.Resampling.BILINEAR, reducing_gap=2)


def _of(small: Image.Image) -> bytes:
    return np.packbits(phash(small).hash).tobytes() + small.reduce(_SMALL_PX // _GRID).tobytes()


class FingerprintIndex:
    """Fingerprints to search among. Each of `entries` may be several, joined."""

    def __init__(self, entries: Sequence[bytes]) -> None:
        self._entries = entries
        self._entry = np.repeat(np.arange(len(entries)), [len(entry) // SIZE for entry in entries])
        self._signs, self._grids = _parts(b"".join(entries))
        contrast = np.array([np.sqrt(grid.reshape(-1, 3).var(axis=0).mean()) for grid in self._grids])
        self._limits = np.minimum(_MOST_OVERALL, _MOST_OF_THE_CONTRAST * contrast)

    def close_to(self, joined: bytes) -> Iterator[int]:
        """Yield the number of each entry that one of some fingerprints is close to."""
        for signs, grid in zip(*_parts(joined), strict=True):
            # einsum, since a matrix product would start threads on the cores that decode.
            near = np.flatnonzero(np.einsum("ij,j", self._signs, signs) >= _BITS - 2 * _MOST_BITS_APART)
            if len(near):
                gaps = self._grids[near].astype(np.float32) - grid
                near = near[np.sqrt(np.einsum("ij,ij->i", gaps, gaps) / grid.size) <= self._limits[near]]
                yield from (int(self._entry[row]) for row in near if _agree_in_each_cell(self._grids[row], grid))

    def look_alikes(self, number: int) -> set[int]:
        """Return the other entries that are close to one without being the same."""
        own = self._entries[number]
        return {other for other in self.close_to(own) if self._entries[other] != own}


def _agree_in_each_cell(first: NDArray[np.uint8], second: NDArray[np.uint8]) -> bool:
    grids = np.stack([first, second]).reshape(2, _GRID, _GRID, 3).astype(np.int16)
    edges = morphological_gradient(grids, size=(1, 3, 3, 1)).min(axis=0)
    return bool((np.abs(grids[0] - grids[1]) <= _MOST_IN_A_CELL + _MOST_OF_AN_EDGE * edges).all())


def _parts(joined: bytes) -> tuple[NDArray[np.float32], NDArray[np.uint8]]:
    """Return each fingerprint's hash, with 1 and -1 for its bits, and its grid."""
    rows = np.frombuffer(joined, np.uint8).reshape(-1, SIZE)
    return np.unpackbits(rows[:, : _BITS // 8], axis=1).astype(np.float32) * 2 - 1, rows[:, _BITS // 8 :]
