"""Find the questions that shrinking their images would make false, since they measure in those images' pixels.

A doubtful question counts as one, which only costs more tokens. The patterns see the text in lower case.
"""

import re
import unicodedata
from collections.abc import Iterator

from spatial_tasks.item import Item

_NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?"
_NUMBERS = rf"(?P<numbers>{_NUMBER}(?:(?:\s*[,;]\s*|\s+){_NUMBER})+)"
_UNIT = r"(?:(?:[ckm]?m|(?:centi|milli)?met(?:er|re)s?|f[eo]*t|inch(?:es)?|degrees?|s|seconds?)\b|[°%])"
_NO_UNIT = rf"(?![\d.]* *{_UNIT})"
_IMAGE = r"(?:image|picture|photo(?:graph)?|frame|screenshot|video)s?"
_EXTENT = r"(?:width|height|size|dimensions?)"

_PIXELS = re.compile(r"(?<!outermost )p[ií]xel(?!at)|px(?![a-z])|像素|分辨率|焦距")
_PIXEL_TERMS = re.compile(
    r"\b(?:resolutions?|focal|intrinsics|intrinsic (?:camera|matri|param|calib)\w*|(?:principal|optical) (?:point|cent)"
    r"|homograph|affine|(?:fundamental|camera|calibration|projection) matri|optical flow|disparit|[fc]_?[xy]\b"
    r"|(?:image|screen) (?:coordinate|space)|[hk] ?= ?\["
    # The image's own size, as in "the width of the input image is 854" and "640x480".
    rf"|{_EXTENT} of (?:the |this |each )?(?:(?:input|original|rgb|first|second) )*{_IMAGE} (?:is|are) \d+{_NO_UNIT}"
    rf"|{_IMAGE}(?:(?:['’]s)?[ _]{_EXTENT}\b| (?:is|are) \d+ (?:wide|high|tall)\b)"
    rf"|\d{{2,5}} ?(?:[x×*]|by) ?\d{{3,5}}{_NO_UNIT})"
)
_TERMS_OF_ANY_SPACE = re.compile(
    r"\b(?:(?:[xyuv]|2d)[ -](?:coordinate|position|offset)|(?:transformation|warp\w*) matri"
    rf"|(?:{_EXTENT}|area) of (?:the|its) (?:bounding box|bbox))"
)
_ANOTHER_SPACE = re.compile(
    r"\b(?:3-?d|z|world coordinates?|extrinsics?|camera poses?|pose transformation|translation vector|normali[sz]ed"
    r"|in (?:centi)?met(?:er|re)s)\b"
)

_IN_BRACKETS = re.compile(rf"[\[({{<]\s*{_NUMBERS}[\s,]*[\])}}>]{_NO_UNIT}")
_WITHOUT_BRACKETS = re.compile(
    rf"(?:\b(?:point|coordinates?|b?box|location|position|region|at)(?: is| are)?[\s:=>]+|^){_NUMBERS}{_NO_UNIT}", re.M
)
_NAMED = re.compile(
    r"(?<![a-z])(?:(?:d?[xyuv]_?(?:[012]|min|max)?|left|top)[\"']? *[=:] *[\"']?|(?:row|column) )"
    rf"(?P<numbers>{_NUMBER}){_NO_UNIT}"
)
_NAMES_A_THIRD_AXIS = re.compile(r"(?<![a-z])d?z[\"']? *[=:]")
_THOUSANDS = re.compile(r"\d{1,3}(?:,\d{3})+")
_MANY_PIXELS = 10
"""Smaller numbers are mostly ranks, metres, or shares of the image."""


def speaks_in_pixels(item: Item) -> bool:
    """Tell whether a question's words, own prompt, options or gold give or ask for a place or a size in pixels."""
    texts = (item.question, item.raw.get("prompt", ""), *(item.options or {}).values(), item.target)
    text = unicodedata.normalize("NFKC", "\n|\n".join(texts)).lower()  # The bar keeps two options' numbers apart.
    if _PIXELS.search(text) or _PIXEL_TERMS.search(text):
        return True
    if _TERMS_OF_ANY_SPACE.search(text) and not _ANOTHER_SPACE.search(text):
        return True
    if not re.search(r"\d", text):
        return False
    if any(_is_large(_values(found)) for found in _NAMED.finditer(text)) and not _NAMES_A_THIRD_AXIS.search(text):
        return True
    return any(_may_be_pixels(values, text) for values in _lists_of_numbers(text))


def _lists_of_numbers(text: str) -> Iterator[list[float]]:
    yield from map(_values, _IN_BRACKETS.finditer(text))
    for found in _WITHOUT_BRACKETS.finditer(text):
        is_one_number = _THOUSANDS.fullmatch(found[0])  # After a word such as "at", 320,180 is taken for a point.
        if _is_large(_values(found)) and not is_one_number:
            yield _values(found)


def _values(found: re.Match[str]) -> list[float]:
    return [float(number) for number in re.findall(_NUMBER, found["numbers"])]


def _is_large(values: list[float]) -> bool:
    return max(map(abs, values)) >= _MANY_PIXELS


def _may_be_pixels(values: list[float], text: str) -> bool:
    """Judge a point or a box by its numbers alone, since a question about metres often has one in the image."""
    if len(values) == 2:
        may_be_near_the_corner = all(value >= 0 and value.is_integer() for value in values) and max(values) > 1
        return may_be_near_the_corner or _is_large(values)
    if len(values) == 4:
        is_row_of_a_pose = all(abs(value) <= 1 for value in values[:3])
        return _is_large(values) and not is_row_of_a_pose
    return _is_large(values) and not _ANOTHER_SPACE.search(text)
