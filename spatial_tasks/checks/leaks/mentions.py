"""Pick out whatever may stand for an image in a training row, in any field and at any depth."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from spatial_tasks.data.media_kinds import is_video

IMAGE_ENDINGS = (".jpg", ".jpeg", ".jfif", ".png", ".webp", ".bmp", ".gif", ".tif", ".tiff", ".avif", ".ppm", ".jp2")
ADDRESSES = ("http://", "https://", "s3://", "gs://")
IMAGE_KEY = re.compile(r"(?:input_)?(?:image|img|picture|video|frame)s?(?:_?(?:url|path|file)s?|_?\d+)?|media")
TURNS = ("messages", "conversations", "conversation", "prompt", "content")

_UNREAD_ENDINGS = (".heic", ".heif", ".jxl", ".exr", ".pgm", ".tga")  # So that they are tried, and else reported.
_ENDS_IN_A_NUMBER = re.compile(r"\.\d+$")  # 1.264 is an answer, though a raw H.264 stream may be named so.
_INSIDE_AN_IMAGE = ("url", "path", "source", "data", "base64", "value")
_WORDS = (*TURNS, "text", "value", "question", "instruction", "caption", "options", "choices")
_LABEL = re.compile(r"(?:.*_)?(?:id|uid|cluster|group)")  # It may be named after an image.
_FRAME_OF_REFERENCE = re.compile(r"[A-Za-z _-]+")  # Such as "camera", where a video's frame would have a number.
_ANSWERS = ("answer", "gold", "response", "output", "solution", "completion")
_ANSWERERS = ("assistant", "gpt", "model")
_ENCODED_STARTS = ("data:image/", "data:video/", "/9j/", "iVBORw0KGgo", "R0lGOD", "UklGR")  # JPEG, PNG, GIF and WebP.
_TAGGED = re.compile(r"<img>(.*?)</img>")  # As Qwen-VL's first format has them.
_MARKED_UP = re.compile(r"""!\[[^]\n]{0,200}]\(([^)\s]+)[^)\n]{0,200}\)|<img\s[^>]{0,200}?src=["']([^"']+)[^>]*>""")
_WHOLE_PATH = re.compile(r"[^\s/\\]*[/\\]\S+")


class MediaMention(NamedTuple):
    """A path, an address or an encoded image."""

    value: str | bytes
    key: str
    """The name of its field, or "content" for any field of a message's image."""
    may_be_words: bool = False
    """Whether it is an image only if there is such a file, as with the answer "cat.png"."""


def parts_of(
    value: Any, key: str = "", *, is_image: bool = False, is_answer: bool = False
) -> Iterator[MediaMention | str]:
    """Yield a row's texts and its mentions of images, in order."""
    if isinstance(value, str) and value.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):  # Parquet files often hold lists and objects as JSON.
            value = json.loads(value)
    if isinstance(value, list | tuple):
        for inner in value:
            yield from parts_of(inner, key, is_image=is_image, is_answer=is_answer)
    elif isinstance(value, dict):
        yield from _in_object(value, is_image=is_image, is_answer=is_answer)
    elif value and (isinstance(value, bytes) or (is_image and isinstance(value, str))):
        yield MediaMention(value, key, may_be_words=key == "frame" and bool(_FRAME_OF_REFERENCE.fullmatch(str(value))))
    elif value and isinstance(value, str):
        yield from _in_text(value, key, is_answer=is_answer)


def names_an_image(text: str) -> bool:
    name = text.partition("?")[0] if text.startswith(ADDRESSES) else text
    if name.lower().endswith((*IMAGE_ENDINGS, *_UNREAD_ENDINGS)):
        return True
    return is_video(name) and not _ENDS_IN_A_NUMBER.search(name)


def _in_object(fields: dict[str, Any], *, is_image: bool, is_answer: bool) -> Iterator[MediaMention | str]:
    if fields.get("type") in ("image", "video"):
        yield f"<{fields['type']}>"  # Its image may be in another field, or nowhere.
    is_a_part = bool(IMAGE_KEY.fullmatch(str(fields.get("type"))))
    is_answer = is_answer or fields.get("role", fields.get("from")) in _ANSWERERS
    if fields.get("bytes") and isinstance(fields["bytes"], bytes | str):
        fields = fields | {"path": None}  # In the form of `datasets`, it only says where the bytes came from.
    for name, inner in fields.items():
        key = name.lower()
        holds_one = bool(IMAGE_KEY.fullmatch(key)) or ((is_image or is_a_part) and key in _INSIDE_AN_IMAGE)
        for part in parts_of(inner, key, is_image=holds_one, is_answer=is_answer or key in _ANSWERS):
            yield part._replace(key="content") if is_a_part and isinstance(part, MediaMention) else part


def _in_text(text: str, key: str, *, is_answer: bool) -> Iterator[MediaMention | str]:
    whole = text.strip()
    if whole.startswith(_ENCODED_STARTS):
        yield MediaMention(whole, key)
        return
    if names_an_image(whole):
        is_prose = key in _WORDS and not _WHOLE_PATH.fullmatch(whole)
        yield MediaMention(whole, key, may_be_words=is_answer or is_prose or bool(_LABEL.fullmatch(key)))
    if "<img" in text or "![" in text:
        yield from (MediaMention(path, key) for path in _TAGGED.findall(text))
        yield from (MediaMention(markdown or html, key, is_answer) for markdown, html in _MARKED_UP.findall(text))
        text = _MARKED_UP.sub(" ", _TAGGED.sub(" ", text))
    yield text
