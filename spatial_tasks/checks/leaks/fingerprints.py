"""An image's fingerprint, which survives the usual ways of copying it, and the search for close ones.

It is a perceptual hash, which finds candidates, and a coarse grid of colours, which confirms them. The hash alone is
blind to colour, and among the billions of pairs that a search looks at, some are close by accident.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from imagehash import phash
from numpy.typing import NDArray
from PIL import Image, ImageOps

from spatial_tasks.checks.leaks import grids
from spatial_tasks.checks.leaks.grids import CELLS, Grid
from spatial_tasks.checks.leaks.padding import with_unseen_bars, without_bars
from spatial_tasks.data.images import decode_image

FORMAT = 2
"""Raise it when an image would get another fingerprint."""
_BITS, _FLIPS = 64, 3
_DECODED_PX, _SMALL_PX = 128, 2 * CELLS
_FINGERPRINT = np.dtype([("hash", np.uint8, _BITS // 8), ("grid", np.uint8, (CELLS, CELLS, 3))])
_ORIGINAL = np.dtype([("hashes", np.uint8, (_FLIPS, _BITS // 8)), ("pixels", np.uint8, (_SMALL_PX, _SMALL_PX, 3))])
"""Of a task's image we keep more pixels, from which the grid of any crop can be made."""
_MOST_BITS_APART = 18
_MOST_GAP_OF_A_CROP = 0.8
"""Before it is fitted, as a share of the contrast. Unrelated images with close hashes have about 1."""
_MOST_FAILED_FITS = 2
_BLACK = 8
"""An image with nothing brighter is no leak. Many videos start or end with one."""


def fingerprint(data: bytes) -> bytes:
    """Return that of a training image, and those of what is left of it without bars."""
    image = decode_image(data, follows_exif=True, at_least_px=_DECODED_PX)
    smalls = map(_small, [image, *without_bars(image)])
    return b"".join(_hash(small) + grids.grid_of(small).tobytes() for small in smalls)


def fingerprints_of_copies(data: bytes) -> bytes:
    """Return what finds the copies of a task's image, both as its EXIF orientation turns it and as it is stored."""
    images = (decode_image(data, follows_exif=upright, at_least_px=_DECODED_PX) for upright in (True, False))
    smalls = (_small(form) for image in images for form in (image, *with_unseen_bars(image)))
    distinct = {small.tobytes(): small for small in smalls}
    return b"".join(b"".join(map(_hash, _flips(small))) + pixels for pixels, small in distinct.items())


class FingerprintIndex:
    """A task's images, to search among. Each of `entries` is from `fingerprints_of_copies`, or is several, joined."""

    def __init__(self, entries: Sequence[bytes]) -> None:
        self._entries = entries
        self._originals = [original for entry in entries for original in np.frombuffer(entry, _ORIGINAL)]
        # The arrays have a row for each flip of each original.
        rows_of_each = [_FLIPS * len(entry) // _ORIGINAL.itemsize for entry in entries]
        self._entry = np.repeat(np.arange(len(entries)), rows_of_each)
        self._signs = _signs(np.array([original["hashes"] for original in self._originals], np.uint8))
        self._grids = np.empty((len(self._entry), CELLS, CELLS, 3), np.uint8)
        for row in range(len(self._entry)):
            self._grids[row] = grids.grid_of(self._small(row))

    def close_to(self, joined: bytes) -> Iterator[int]:
        """Yield the number of each entry that one of some fingerprints is a copy of."""
        for one in np.frombuffer(joined, _FINGERPRINT):
            yield from self._copied_by(_signs(one["hash"])[0], one["grid"].astype(np.float32))

    def look_alikes(self, number: int) -> set[int]:
        """Return the other entries that are close to one without being the same."""
        rows = np.flatnonzero(self._entry == number)[::_FLIPS]
        close = {
            other for row in rows for other in self._copied_by(self._signs[row], self._grids[row].astype(np.float32))
        }
        return {other for other in close if self._entries[other] != self._entries[number]}

    def _copied_by(self, signs: NDArray[np.float32], copy: Grid) -> Iterator[int]:
        # einsum, since a matrix product would start threads on the cores that decode.
        rows = np.flatnonzero(np.einsum("ij,j", self._signs, signs) >= _BITS - 2 * _MOST_BITS_APART)
        if not len(rows) or copy.max() <= _BLACK:
            return
        originals = self._grids[rows].astype(np.float32)
        if grids.is_grey(copy):
            originals, copy = grids.in_grey(originals), grids.in_grey(copy)
        gaps = grids.gaps_between(originals, copy)
        near = np.flatnonzero(gaps <= _MOST_GAP_OF_A_CROP * grids.contrast_of(copy))
        fits_left = _MOST_FAILED_FITS if len(near) and grids.has_detail(copy) else 0
        for place in near[gaps[near].argsort()]:
            row = rows[place]
            if gaps[place] <= grids.MOST_OVERALL and grids.agree(originals[place], copy):
                yield int(self._entry[row])
            elif fits_left:
                if grids.agree(grids.cropped_like(self._small(row), copy), copy):
                    yield int(self._entry[row])
                else:
                    fits_left -= 1

    def _small(self, row: int) -> Image.Image:
        original, flip = divmod(row, _FLIPS)
        return _flips(Image.fromarray(self._originals[original]["pixels"]))[flip]


def _small(image: Image.Image) -> Image.Image:
    return image.resize((_SMALL_PX, _SMALL_PX), Image.Resampling.BILINEAR, reducing_gap=2)


def _flips(image: Image.Image) -> list[Image.Image]:
    return [image, ImageOps.mirror(image), ImageOps.flip(image)]


def _hash(small: Image.Image) -> bytes:
    return np.packbits(phash(small).hash).tobytes()


def _signs(hashes: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Return a row for each hash, with 1 and -1 for its bits."""
    return np.unpackbits(hashes).reshape(-1, _BITS).astype(np.float32) * 2 - 1
