"""An image as tools see it."""

import hashlib
import math
import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray
from PIL import Image

T = TypeVar("T")
Box = tuple[float, float, float, float]
"""Left, top, right and bottom, in pixels."""
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]


class View:
    """Questions that show the same pixels share one, and with it all that has been worked out about them."""

    def __init__(self, image: Image.Image) -> None:
        self.image = image
        self.width, self.height = image.size
        self.digest = hashlib.sha256(str(image.size).encode() + image.tobytes()).hexdigest()
        self._known: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, threading.Lock] = {}

    def __repr__(self) -> str:
        return f"View({self.digest})"

    @property
    def grey(self) -> NDArray[np.uint8]:
        return self.remembered("grey", lambda: np.asarray(self.image.convert("L")))

    def remembered(self, key: Hashable, work_out: Callable[[], T]) -> T:
        """Work something out once, even if several threads ask for it at the same time."""
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._known:
                self._known[key] = work_out()
        return cast(T, self._known[key])


def inside(view: View, *boxes: Box) -> Mask:
    """Return a mask of the pixels in any of some boxes."""
    mask = np.zeros((view.height, view.width), bool)
    for left, top, right, bottom in boxes:
        mask[max(0, int(top)) : math.ceil(bottom), max(0, int(left)) : math.ceil(right)] = True
    return mask


def area(box: Box) -> float:
    left, top, right, bottom = box
    return max(0, right - left) * max(0, bottom - top)


def shared_area(one: Box, other: Box) -> float:
    return area((max(one[0], other[0]), max(one[1], other[1]), min(one[2], other[2]), min(one[3], other[3])))


def overlap(one: Box, other: Box) -> float:
    """Return two boxes' intersection over their union."""
    return shared_area(one, other) / (area(one) + area(other) - shared_area(one, other))
