"""Open a question's images for a wrapper, and know afterwards which questions it opened."""

import io
import json
import os
import tempfile
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image

from spatial_tasks.data.image_files import StoredImage, images_checksum
from spatial_tasks.data.images import encode_png

Doc = dict[str, Any]
Key = tuple[str, int]

FOR_ENDPOINT = "for_endpoint"
"""A key in a row: its images will only be sent on, so they need not be decoded."""
_SOURCE = "spatial_tasks_source"
_HOST_LIMIT = 20 << 20  # Above this some wrappers shrink an image, so the smallest lossless file may be needed.


class _ImageSource(NamedTuple):
    stored: StoredImage
    plain: bytes | None
    """The file to send, if the stored one has the right pixels."""


def opened(stored: StoredImage, doc: Doc) -> Image.Image:
    """Open a Pillow image that knows where it came from. A copy of it, or a resized one, does not."""
    as_stored = bool(doc.get(FOR_ENDPOINT) and stored.plain_suffixes) and len(stored.data) <= _HOST_LIMIT
    plain = stored.plain_bytes() if as_stored else None
    image = Image.open(io.BytesIO(plain)) if plain else stored.decoded()
    setattr(image, _SOURCE, _ImageSource(stored, plain))
    return image


def quick_bytes(image: Image.Image) -> bytes | None:
    """Return the same pixels as Pillow's slow PNG of one of our images, or None for any other image."""
    source: _ImageSource | None = getattr(image, _SOURCE, None)
    if not source or image.mode != "RGB":
        return None
    data = source.plain or encode_png(image)
    return data if len(data) <= _HOST_LIMIT else None


def key_of(doc: Doc) -> Key:
    return doc["id"], doc["rotation"]


class Opener:
    """Stands for a request's `doc_to_visual` or `doc_to_messages` during one call of a wrapper."""

    def __init__(self, function: Callable[..., list[Any]], *, system_turn: str, for_endpoint: bool) -> None:
        self._function, self._system_turn, self._for_endpoint = function, system_turn, for_endpoint
        self.order: list[Key] = []
        """The questions that this process opened, in turn."""
        self.checksums: dict[Key, str] = {}
        self._process = os.getpid()
        self._from_workers = Path(tempfile.gettempdir(), f"spatial-tasks-{uuid.uuid4().hex}")

    def __call__(self, doc: Doc, *args: Any, **kwargs: Any) -> list[Any]:
        content = self._function({**doc, FOR_ENDPOINT: self._for_endpoint}, *args, **kwargs)
        in_messages = (part.get("url") for one in content if isinstance(one, dict) for part in one.get("content", ()))
        sources = (getattr(image, _SOURCE, None) for image in (*content, *in_messages))
        key, images = key_of(doc), images_checksum(source.stored for source in sources if source)
        if os.getpid() == self._process:
            self.order.append(key)
            self.checksums[key] = images
        else:
            with self._from_workers.open("a") as file:
                file.write(json.dumps([*key, images]) + "\n")
        system = {"role": "system", "content": [{"type": "text", "text": self._system_turn}]}
        return [system, *content] if self._system_turn else content

    def close(self) -> None:
        """Add to `checksums` what the wrapper opened in processes of its own, such as a data loader's."""
        if self._from_workers.exists():
            rows = map(json.loads, self._from_workers.read_text().splitlines())
            self.checksums |= {(id_, rotation): images for id_, rotation, images in rows}
            self._from_workers.unlink()
