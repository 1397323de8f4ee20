"""Keep requests to Gemini small. Its wrappers encode every image as PNG, which takes a video past the API's limit."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from spatial_tasks.data.images import JPEG_START
from spatial_tasks.hosts.lmms.opening import quick_bytes
from spatial_tasks.hosts.patching import Function, replaced

_MODULES = ("lmms_eval.models.simple.gemini", "lmms_eval.models.chat.gemini")


@contextmanager
def sending_stored_images() -> Iterator[None]:
    from google.genai.types import Part

    with ExitStack() as stack:
        for module in filter(None, map(sys.modules.get, _MODULES)):
            stack.enter_context(replaced(module, "_image_to_bytes", _image_to_bytes))
        stack.enter_context(replaced(Part, "from_bytes", _from_bytes))
        yield


def _image_to_bytes(original: Function, image: Any, *args: Any) -> Any:
    return quick_bytes(image) or original(image, *args)


def _from_bytes(original: Function, *, data: bytes, mime_type: str, **options: Any) -> Any:
    return original(data=data, mime_type="image/jpeg" if data.startswith(JPEG_START) else mime_type, **options)
