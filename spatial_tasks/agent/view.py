"""An image as tools see it."""

import hashlib
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray
from PIL import Image

T = TypeVar("T")


class View:
    """Questions that show the same pixels share one, and with it all that has been worked out about them."""

    def __init__(self, image: Image.Image) -> None:
        self.image = image
        self.width, self.height = image.size
        self.digest = hashlib.sha256(str(image.size).encode() + image.tobytes()).hexdigest()
        self._known: dict[Hashable, Any] = {}

    @property
    def grey(self) -> NDArray[np.uint8]:
        return self.remembered("grey", lambda: np.asarray(self.image.convert("L")))

    def remembered(self, key: Hashable, work_out: Callable[[], T]) -> T:
        if key not in self._known:
            self._known[key] = work_out()
        return cast(T, self._known[key])
