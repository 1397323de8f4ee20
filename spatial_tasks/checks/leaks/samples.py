"""A training sample, and how one is found in a row of any of the formats that people train on."""

import base64
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import PureWindowsPath
from typing import NamedTuple
from urllib.parse import unquote

from spatial_tasks.checks.leaks.mentions import ADDRESSES, IMAGE_KEY, TURNS, MediaMention, parts_of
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


_ORIGIN_KEY = re.compile(
    r"(?:(?:image|img|orig|original|source)s?_?)?(?:file_?)?(?:path|file|name|id|source)s?|.*urls?|media"
)
_PLACEHOLDER = re.compile(r"<(image|video)[ _]?\d*>")  # Importing that of `tasks` would add to each worker's memory.
_ENCODED = re.compile(r"data:[^,]*;base64,(.*)|([A-Za-z0-9+/\s]{90,}={0,2}\s*)", re.DOTALL)


Find = Callable[[str], list[Found] | str]
"""Gives a path's file, or the files of its folder of frames, or why there are none."""


def samples_in(where: str, row: Row, find: Find) -> Iterator[Sample]:
    """Yield a row's sample. An object that only wraps rows, such as {"data": [...]}, gives one for each."""
    values = [one for value in row.values() for one in (value if isinstance(value, list) else [value])]
    inner = [one for one in values if isinstance(one, dict)]
    if len(inner) < 2 or _is_a_sample(row, [one for one in values if not isinstance(one, dict)]):
        yield _sample(where, row, find)
    else:
        yield from (_sample(f"{where}, entry {number}", one, find) for number, one in enumerate(inner, start=1))


def _is_a_sample(row: Row, own_values: list[object]) -> bool:
    if any(IMAGE_KEY.fullmatch(key.lower()) or key in (*TURNS, "question") for key in row):
        return True
    return any(isinstance(part, MediaMention) for part in parts_of(own_values))


def _sample(where: str, row: Row, find: Find) -> Sample:
    parts = list(parts_of(row))
    text = "\n".join(part for part in parts if isinstance(part, str))
    mentions: dict[str | bytes, MediaMention] = {}
    for part in parts:
        if isinstance(part, MediaMention) and (part.value not in mentions or mentions[part.value].may_be_words):
            mentions[part.value] = part
    images, absent, keys_in_use = [], [], set[str]()
    for number, mention in enumerate(mentions.values(), start=1):
        for image in _shown(mention.value, f"image {number} of {where}", where, find):
            if not isinstance(image.content, str):
                images.append(image)
                keys_in_use.add(mention.key)
            elif not mention.may_be_words:
                absent.append((mention, image))
    names = {image.content.name for image in images if isinstance(image.content, Found)}
    holds_one_for_each = sum(isinstance(image.content, bytes) for image in images) == len(absent)
    missing = [
        image
        for mention, image in absent
        if mention.key in keys_in_use or not _is_an_origin(mention, names, holds_one_for_each=holds_one_for_each)
    ]
    if not (images or missing) and (placeholder := _PLACEHOLDER.search(text)):
        missing = [SampleImage(where, f"it has {placeholder[0]}, but names no file. Add one as `{placeholder[1]}`")]
    return Sample(where, images + missing, text)


def _is_an_origin(mention: MediaMention, names_at_hand: set[str], *, holds_one_for_each: bool) -> bool:
    """Tell whether a path or an address that leads nowhere only says where one of the row's images came from."""
    if not _ORIGIN_KEY.fullmatch(mention.key):
        return False
    path = str(mention.value)
    return PureWindowsPath(path).name in names_at_hand or (holds_one_for_each and not is_video(path))


def _shown(value: str | bytes, name: str, row: str, find: Find) -> list[SampleImage]:
    if isinstance(value, bytes):
        return [SampleImage(name, value)]
    if value.startswith(ADDRESSES):
        return [
            SampleImage(
                f"{value:.200} in {row}", "it is an address, and nothing is downloaded. Save it, and give its path"
            )
        ]
    encoded = _ENCODED.fullmatch(value)
    path = unquote(value.removeprefix("file://")) if value.startswith("file://") else value
    found = "it is not valid base64" if encoded and len(value) > 255 else find(path)
    if not isinstance(found, str):
        return [SampleImage(file.where, file) for file in found]
    with suppress(ValueError):
        if encoded:
            return [SampleImage(name, base64.b64decode(encoded[1] or encoded[2] or ""))]
    return [SampleImage(f"{value:.200} in {row}", found)]
