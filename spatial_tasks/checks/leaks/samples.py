"""A training sample, and how one is found in a row of any of the formats that people train on."""

import base64
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import unquote

from spatial_tasks.data.local import Found
from spatial_tasks.data.media_kinds import is_video
from spatial_tasks.files.text import Row


class SampleImage(NamedTuple):
    """An image or a video."""

    where: str
    content: Found | bytes | str
    """Its file, its bytes, or why there is neither."""


class Sample(NamedTuple):
    where: str
    images: list[SampleImage]
    text: str = ""


IMAGE_ENDINGS = (".jpg", ".jpeg", ".jfif", ".png", ".webp", ".bmp", ".gif", ".tif", ".tiff", ".avif", ".ppm", ".jp2")
_ENDS_IN_A_NUMBER = re.compile(r"\.\d+$")  # 1.264 is an answer, though a raw H.264 stream may be named so.
_IMAGE_KEY = re.compile(r"(?:input_)?(?:image|img|picture|video|frame)s?(?:_?(?:url|path|file)s?|_?\d+)?|media")
_INSIDE_AN_IMAGE = ("url", "path", "source", "data", "base64", "value")
_TURNS = ("messages", "conversations", "conversation", "prompt", "content")
_TAGGED = re.compile(r"<img>(.*?)</img>")  # As Qwen-VL's first format has them.
_ENCODED = re.compile(r"data:[^,]*;base64,(.*)|([A-Za-z0-9+/\s]{90,}={0,2}\s*)", re.DOTALL)


Find = Callable[[str], list[Found] | str]
"""Gives a path's file, or the files of its folder of frames, or why there are none."""


def samples_in(where: str, row: Row, find: Find) -> Iterator[Sample]:
    """Yield a row's sample. An object that only wraps rows, such as {"data": [...]}, gives one for each."""
    lists = ([value] if isinstance(value, dict) else value for value in row.values() if isinstance(value, dict | list))
    inner = [one for values in lists for one in values if isinstance(one, dict)]
    has_its_own = any(
        _IMAGE_KEY.fullmatch(key.lower()) or key in _TURNS or isinstance(value, bytes) or _names_an_image(value)
        for key, value in row.items()
    )
    if has_its_own or len(inner) < 2:
        yield _sample(where, row, find)
    else:
        yield from (_sample(f"{where}, entry {number}", one, find) for number, one in enumerate(inner, start=1))


def _sample(where: str, row: Row, find: Find) -> Sample:
    """Gather a row's images and texts, wherever it nests them."""
    texts, images = list[str](), dict[str | bytes, None]()
    for value, is_image in _leaves(row, "", is_image=False):
        if is_image or isinstance(value, bytes):
            images[value] = None
        else:
            images |= dict.fromkeys(_TAGGED.findall(value))
            texts.append(_TAGGED.sub(" ", value))
    named = images or dict.fromkeys(filter(_names_an_image, texts))  # In a field of any other name.
    shown = []
    for number, value in enumerate(named, start=1):
        shown += _shown(value, f"image {number} of {where}", where, find)
    held = [one for one in shown if isinstance(one.content, bytes)]
    not_found = [one for one in shown if isinstance(one.content, str)]
    # With one path or address for each image that a row holds, those only say where the images came from.
    if len(held) == len(not_found) == len(shown) / 2:
        shown = held
    return Sample(where, shown, "\n".join(texts))


def _names_an_image(value: object) -> bool:
    if not isinstance(value, str) or _ENDS_IN_A_NUMBER.search(value):
        return False
    return value.lower().endswith(IMAGE_ENDINGS) or is_video(value)


def _leaves(value: Any, key: str, *, is_image: bool) -> Iterator[tuple[str | bytes, bool]]:
    if isinstance(value, str) and value.startswith("[") and (is_image or key in _TURNS):
        with suppress(ValueError):  # Parquet files often hold lists as JSON.
            value = json.loads(value)
    if isinstance(value, str | bytes):
        if value:
            yield value, is_image
    elif isinstance(value, list):
        for inner in value:
            yield from _leaves(inner, key, is_image=is_image)
    elif isinstance(value, dict):
        is_image = is_image or bool(_IMAGE_KEY.fullmatch(str(value.get("type"))))
        if value.get("bytes"):  # In the form of `datasets`, the path beside them only says where they came from.
            value = {"bytes": value["bytes"]}
        for name, inner in value.items():
            holds_one = bool(_IMAGE_KEY.fullmatch(name.lower())) or (is_image and name in _INSIDE_AN_IMAGE)
            yield from _leaves(inner, name, is_image=holds_one)


def _shown(value: str | bytes, name: str, row: str, find: Find) -> list[SampleImage]:
    if isinstance(value, bytes):
        return [SampleImage(name, value)]
    if value.startswith(("http://", "https://", "s3://", "gs://")):
        return [SampleImage(f"{value:.200} in {row}", "it is an address, and nothing is downloaded")]
    encoded = _ENCODED.fullmatch(value)
    path = unquote(value.removeprefix("file://")) if value.startswith("file://") else value
    found = "it is not valid base64" if encoded and len(value) > 255 else find(path)
    if not isinstance(found, str):
        return [SampleImage(file.where, file) for file in found]
    with suppress(ValueError):
        if encoded:
            return [SampleImage(name, base64.b64decode(encoded[1] or encoded[2] or ""))]
    return [SampleImage(f"{value:.200} in {row}", found)]
