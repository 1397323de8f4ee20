"""Open a question's images for a wrapper, and know afterwards which questions it opened."""

import io
import json
import os
import tempfile
import uuid
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image

from spatial_tasks.data.clips import Clip, ClipAddress
from spatial_tasks.data.image_files import StoredImage, images_checksum
from spatial_tasks.data.images import encode_png

Doc = dict[str, Any]
Key = tuple[str, int]

FOR_ENDPOINT = "for_endpoint"
"""A key in a row: its images will only be sent on, so they need not be decoded."""
IN_PAIRS = "in_pairs"
"""A key in a row: the file of its clip must have an even number of frames."""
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


def address_of(clip: Clip, doc: Doc, benchmark: str) -> ClipAddress:
    """Return a clip in the one form that wrappers take for a video: a path, or for an endpoint a URL."""
    if doc.get(FOR_ENDPOINT):
        return ClipAddress.of(clip.data_url(), clip)
    return ClipAddress.of(clip.file(benchmark, in_pairs=bool(doc.get(IN_PAIRS))), clip)


def quick_bytes(image: Image.Image) -> bytes | None:
    """Return the same pixels as Pillow's slow PNG of one of our images, or None for any other image."""
    source: _ImageSource | None = getattr(image, _SOURCE, None)
    if not source or image.mode != "RGB":
        return None
    data = source.plain or encode_png(image)
    return data if len(data) <= _HOST_LIMIT else None


def _origin_of(part: object) -> StoredImage | Clip | None:
    if isinstance(part, ClipAddress):
        return part.clip
    source: _ImageSource | None = getattr(part, _SOURCE, None)
    return source.stored if source else None


def key_of(doc: Doc) -> Key:
    return doc["id"], doc["rotation"]


class Opener:
    """Stands for a request's `doc_to_visual` or `doc_to_messages` during one call of a wrapper."""

    def __init__(
        self,
        function: Callable[..., list[Any]],
        *,
        system_turn: str,
        form: Mapping[str, bool],
        on_clips: Callable[[Sequence[Clip]], None] | None,
    ) -> None:
        """`form` is added to each row. `on_clips` is given each question's clips, as the wrapper opens it."""
        self._function, self._system_turn, self._form, self._on_clips = function, system_turn, form, on_clips
        self.order: list[Key] = []
        """The questions that this process opened, in turn."""
        self.checksums: dict[Key, str] = {}
        self._process = os.getpid()
        self._from_workers = Path(tempfile.gettempdir(), f"spatial-tasks-{uuid.uuid4().hex}")

    def __call__(self, doc: Doc, *args: Any, **kwargs: Any) -> list[Any]:
        content = self._function({**doc, **self._form}, *args, **kwargs)
        in_messages = (part.get("url") for one in content if isinstance(one, dict) for part in one.get("content", ()))
        shown = list(filter(None, map(_origin_of, (*content, *in_messages))))
        key, images = key_of(doc), images_checksum(shown)
        if self._on_clips:
            self._on_clips([one for one in shown if isinstance(one, Clip)])
        if os.getpid() == self._process:
            self.order.append(key)
            self.checksums[key] = images
        else:
            with self._from_workers.open("a") as file:
                file.write(json.dumps([*key, images]) + "\n")
        content = [str(one) if isinstance(one, ClipAddress) else one for one in content]  # LLaVA takes no subclass.
        system = {"role": "system", "content": [{"type": "text", "text": self._system_turn}]}
        return [system, *content] if self._system_turn else content

    def close(self) -> None:
        """Add to `checksums` what the wrapper opened in processes of its own, such as a data loader's."""
        if self._from_workers.exists():
            rows = map(json.loads, self._from_workers.read_text().splitlines())
            self.checksums |= {(id_, rotation): images for id_, rotation, images in rows}
            self._from_workers.unlink()
