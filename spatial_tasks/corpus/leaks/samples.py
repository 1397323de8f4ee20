"""A training sample, and how one is found in a row of any of the formats that people train on."""

import base64
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import unquote

from spatial_tasks.data.local import Found
from spatial_tasks.tabular.text import Row


class Shown(NamedTuple):
    """A picture or a video."""

    where: str
    content: Found | bytes | str
    """Its file, its bytes, or why there is neither."""


class Sample(NamedTuple):
    where: str
    pictures: list[Shown]
    text: str = ""


_PICTURE_KEY = re.compile(
    r"(?:input_)?(?:image|img|picture|video|frame)s?(?:_?(?:url|path|file)s?|_?\d+)?|media|file_name"
)
_INSIDE_A_PICTURE = ("url", "path", "source", "data", "base64", "value")
_TURNS = ("messages", "conversations", "conversation", "prompt", "content")
_TAGGED = re.compile(r"<img>(.*?)</img>")  # As Qwen-VL's first format has them.
_ENCODED = re.compile(r"data:[^,]*;base64,(.*)|([A-Za-z0-9+/\s]{90,}={0,2}\s*)", re.DOTALL)


def sample_in(where: str, row: Row, find: Callable[[str], Found | str]) -> Sample:
    """Gather a row's pictures and texts, wherever it nests them. `find` gives a path's file, or why there is none."""
    texts, pictures = list[str](), dict[str | bytes, None]()
    for value, is_picture in _leaves(row, "", is_picture=False):
        if is_picture or isinstance(value, bytes):
            pictures[value] = None
        else:
            pictures |= dict.fromkeys(_TAGGED.findall(value))
            texts.append(_TAGGED.sub(" ", value))
    shown = [
        _shown(value, f"picture {number} of {where}", where, find) for number, value in enumerate(pictures, start=1)
    ]
    held = [one for one in shown if isinstance(one.content, bytes)]
    # With one path or address for each picture that a row holds, those only say where the pictures came from.
    is_echo = len(held) == sum(isinstance(one.content, str) for one in shown) == len(shown) / 2
    return Sample(where, held if is_echo else shown, "\n".join(texts))


def _leaves(value: Any, key: str, *, is_picture: bool) -> Iterator[tuple[str | bytes, bool]]:
    if isinstance(value, str) and value.startswith("[") and (is_picture or key in _TURNS):
        with suppress(ValueError):  # Parquet files often hold lists as JSON.
            value = json.loads(value)
    if isinstance(value, str | bytes):
        yield from [(value, is_picture)] if value else []
    elif isinstance(value, list):
        for inner in value:
            yield from _leaves(inner, key, is_picture=is_picture)
    elif isinstance(value, dict):
        is_picture = is_picture or bool(_PICTURE_KEY.fullmatch(str(value.get("type"))))
        for name, inner in ({"bytes": value["bytes"]} if value.get("bytes") else value).items():
            holds_one = bool(_PICTURE_KEY.fullmatch(name.lower())) or (is_picture and name in _INSIDE_A_PICTURE)
            yield from _leaves(inner, name, is_picture=holds_one)


def _shown(value: str | bytes, name: str, row: str, find: Callable[[str], Found | str]) -> Shown:
    if isinstance(value, bytes):
        return Shown(name, value)
    if value.startswith(("http://", "https://", "s3://", "gs://")):
        return Shown(f"{value:.200} in {row}", "it is an address, and nothing is downloaded")
    encoded = _ENCODED.fullmatch(value)
    path = unquote(value.removeprefix("file://")) if value.startswith("file://") else value
    found = "it is not valid base64" if encoded and len(value) > 255 else find(path)
    if encoded and isinstance(found, str):
        with suppress(ValueError):
            return Shown(name, base64.b64decode(encoded[1] or encoded[2] or ""))
    return Shown(found.where if isinstance(found, Found) else f"{value:.200} in {row}", found)
