"""Find what was drawn on an image to point at things: outlines, rings and dots in a pure colour, with their labels."""

import re
import string
from collections.abc import Iterator
from functools import cache
from itertools import combinations, product
from typing import Literal, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from spatial_tasks.agent.view import Box, Mask, View, inside, overlap

COLOURS = {
    "red": (255, 0, 0),
    "green": (0, 255, 0),
    "blue": (0, 0, 255),
    "yellow": (255, 255, 0),
    "cyan": (0, 255, 255),
    "magenta": (255, 0, 255),
}
_SHAPES = {
    **dict.fromkeys(("box", "bbox", "rectangle", "outline", "frame"), "box"),
    **dict.fromkeys(("point", "dot", "circle", "ring"), "point"),
}
_COLOUR_TOLERANCE = 70
_SHORTEST_SIDE_PX, _MOST_LINES = 10, 24
_GLYPH_PX = 24
_LEAST_LIKENESS, _LEAST_LEAD = 0.7, 0.03


class DrawnMark(NamedTuple):
    shape: Literal["box", "point"]
    colour: str
    box: Box
    label: str = ""
    """The digits or capitals on a tag beside it, which has the mark's own colour."""

    @property
    def centre(self) -> tuple[float, float]:
        left, top, right, bottom = self.box
        return (left + right) / 2, (top + bottom) / 2


class _Tag(NamedTuple):
    box: Box
    text: str


def marks_on(view: View) -> list[DrawnMark]:
    return view.remembered("marks", lambda: [mark for colour in COLOURS for mark in _marks(view, colour)])


def mark_called(view: View, name: str) -> DrawnMark | None:
    """Return the one mark that a name such as "object 3", "region B" or "the red box" can mean."""
    if by_label := re.fullmatch(r"(?:\w+ )?\W?(\d{1,3}|[A-Z])\W?", name):
        fitting = [mark for mark in marks_on(view) if mark.label == by_label[1]]
    elif by_colour := re.fullmatch(r"(?:the )?(\w+) (?:bounding )?(\w+)", name.lower()):
        colour, shape = by_colour[1], _SHAPES.get(by_colour[2])
        fitting = [mark for mark in marks_on(view) if (mark.colour, mark.shape) == (colour, shape)]
    else:
        return None
    return fitting[0] if len(fitting) == 1 else None


def without_marks(view: View) -> View:
    """Return the image with its marks painted over, so that one mark is not matched to another."""
    colours = {mark.colour for mark in marks_on(view)}
    if not colours:
        return view

    def painted_over() -> View:
        ink = np.any([_in_colour(view, colour) for colour in colours], axis=0).astype(np.uint8)
        covered = cv2.dilate(cv2.morphologyEx(ink, cv2.MORPH_CLOSE, _square(5)), _square(5))
        return View(Image.fromarray(cv2.inpaint(np.asarray(view.image), covered, 3, cv2.INPAINT_TELEA)))

    return view.remembered("without marks", painted_over)


def _marks(view: View, colour: str) -> list[DrawnMark]:
    ink = _in_colour(view, colour)
    if not ink.any():
        return []
    tags = list(_tags(view, ink))
    under_tags = inside(view, *(tag.box for tag in tags))
    discs = list(_discs(ink & ~under_tags))
    outlines = _outlines(ink & ~under_tags & ~inside(view, *discs), under_tags)
    marks = [DrawnMark("box", colour, box) for box in outlines] + [DrawnMark("point", colour, box) for box in discs]
    for tag in tags if marks else ():
        gaps = [_gap(tag, mark) for mark in marks]
        nearest = int(np.argmin(gaps))
        if gaps[nearest] < tag.box[3] - tag.box[1] and not marks[nearest].label:
            marks[nearest] = marks[nearest]._replace(label=tag.text)
    return marks


def _in_colour(view: View, colour: str) -> Mask:
    pure = np.array(COLOURS[colour])
    return np.asarray(cv2.inRange(np.asarray(view.image), pure - _COLOUR_TOLERANCE, pure + _COLOUR_TOLERANCE) > 0)


def _gap(tag: _Tag, mark: DrawnMark) -> float:
    """Return how far a tag is from the centre of a point, or from the top left corner of a box."""
    x, y = mark.centre if mark.shape == "point" else mark.box[:2]
    left, top, _, bottom = tag.box
    return float(np.hypot(x - left, min(abs(y - top), abs(y - bottom))))


def _outlines(ink: Mask, hidden: Mask) -> list[Box]:
    """Return each rectangle whose four sides are drawn. Where two overlap, the part that they share is not one."""
    thick = cv2.dilate(ink.astype(np.uint8), _square(3)) > 0
    may_be_line = thick | (cv2.dilate(hidden.astype(np.uint8), _square(3)) > 0)
    found: list[tuple[float, Box]] = []
    for (left, right), (top, bottom) in product(*(combinations(_line_places(one), 2) for one in (ink.T, ink))):
        if min(right - left, bottom - top) < _SHORTEST_SIDE_PX:
            continue
        across, down = slice(left, right), slice(top, bottom)
        sides = ((top, across), (bottom, across), (down, left), (down, right))
        is_drawn = all(may_be_line[side].mean() > 0.95 for side in sides) and ink[down, across].mean() < 0.6
        if is_drawn and _crossings(thick, left, top, right, bottom) < 2:
            found.append((sum(ink[side].mean() for side in sides), (left, top, right + 1, bottom + 1)))
    kept: list[Box] = []
    for _, box in sorted(found, reverse=True):
        if all(overlap(box, other) < 0.6 for other in kept):
            kept.append(box)
    return kept


def _line_places(ink: Mask) -> list[int]:
    """Return the rows in which a thin straight line runs."""
    pixels = np.ascontiguousarray(ink, np.uint8)
    lines = cv2.morphologyEx(pixels, cv2.MORPH_OPEN, np.ones((1, _SHORTEST_SIDE_PX + 1), np.uint8))
    _, _, stats, _ = cv2.connectedComponentsWithStats(lines)
    thin = [(width, top + height // 2) for _, top, width, height, _ in stats[1:] if height <= max(6, len(ink) / 100)]
    rows: list[int] = []
    for _, row in sorted(thin, reverse=True):
        if all(abs(row - other) > 1 for other in rows):
            rows.append(int(row))
    return sorted(rows[:_MOST_LINES])


def _crossings(ink: Mask, left: int, top: int, right: int, bottom: int) -> int:
    """Count the corners beyond which a line goes on."""
    reach = max(6, len(ink) // 80)

    def is_inked(x: int, y: int) -> bool:
        return 0 <= y < ink.shape[0] and 0 <= x < ink.shape[1] and bool(ink[y, x])

    corners = product(((left, -reach), (right, reach)), ((top, -reach), (bottom, reach)))
    return sum(is_inked(x + across, y) or is_inked(x, y + down) for (x, across), (y, down) in corners)


def _discs(ink: Mask) -> Iterator[Box]:
    """Yield each small ring or dot."""
    for contour in cv2.findContours(ink.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        (x, y), radius = cv2.minEnclosingCircle(contour)
        is_outer = cv2.contourArea(contour, oriented=True) <= 0
        is_round = cv2.contourArea(cv2.convexHull(contour)) > 0.75 * np.pi * radius**2
        if is_outer and is_round and 4 <= radius <= max(ink.shape) / 25:
            yield x - radius, y - radius, x + radius, y + radius


def _tags(view: View, ink: Mask) -> Iterator[_Tag]:
    """Yield each filled rectangle with writing on it."""
    _, _, stats, _ = cv2.connectedComponentsWithStats(ink.astype(np.uint8), connectivity=4)
    for left, top, width, height, area in stats[1:]:
        if min(width, height) < 10 or area < 60:
            continue
        # A tag may be joined to its outline, which is too thin to outlast the opening.
        own = np.pad(ink[top : top + height, left : left + width], 8).astype(np.uint8)
        solid = cv2.morphologyEx(cv2.morphologyEx(own, cv2.MORPH_CLOSE, _square(7)), cv2.MORPH_OPEN, _square(11))
        for x, y, across, down, filled in cv2.connectedComponentsWithStats(solid)[2][1:]:
            x, y = x + left - 8, y + top - 8
            if filled > 0.85 * across * down and down < max(ink.shape) / 12 and across < 4 * down:
                face = view.grey[max(0, y) : y + down, max(0, x) : x + across].astype(np.float32)
                if text := _read(np.abs(face - np.median(face))):
                    yield _Tag((max(0, x), max(0, y), x + across, y + down), text)


def _read(writing: NDArray[np.float32]) -> str:
    """Read up to three characters. One that is in doubt gives no text at all."""
    strokes = (writing > max(40, writing.max() / 2)).astype(np.uint8)
    _, _, stats, _ = cv2.connectedComponentsWithStats(strokes)
    characters = [(x, y, w, h) for x, y, w, h, _ in sorted(map(tuple, stats[1:])) if 0.4 < h / len(writing) < 0.95]
    text = ""
    for x, y, width, height in characters:
        glyph = _normalised(writing[y : y + height, x : x + width])
        likeness = {character: max(shapes @ glyph) for character, shapes in _alphabet().items()}
        best, second = sorted(likeness, key=likeness.__getitem__, reverse=True)[:2]
        if likeness[best] < _LEAST_LIKENESS or likeness[best] - likeness[second] < _LEAST_LEAD:
            return ""
        text += best
    return text if len(text) <= 3 else ""


@cache
def _alphabet() -> dict[str, NDArray[np.float32]]:
    """Return each character as Pillow and OpenCV draw it. I and O are left out, since they look like digits."""
    alphabet = {}
    for character in sorted(set(string.digits + string.ascii_uppercase) - set("IO")):
        drawn = []
        for size in (16, 20, 32):
            page = Image.new("L", (64, 64))
            ImageDraw.Draw(page).text((8, 8), character, 255, ImageFont.load_default(size))
            drawn.append(np.asarray(page))
        for weight in (1, 2):
            blank = np.zeros((64, 64), np.uint8)
            drawn.append(
                cv2.putText(blank, character, (8, 40), cv2.FONT_HERSHEY_SIMPLEX, 0.8, 255, weight, cv2.LINE_AA)
            )
        boxes = [cv2.boundingRect((page > 127).astype(np.uint8)) for page in drawn]
        glyphs = [page[y : y + h, x : x + w] for page, (x, y, w, h) in zip(drawn, boxes, strict=True)]
        alphabet[character] = np.array([_normalised(glyph.astype(np.float32)) for glyph in glyphs])
    return alphabet


def _normalised(glyph: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return a character at a fixed height, as a vector whose product with another is their correlation."""
    width = int(np.clip(round(glyph.shape[1] * _GLYPH_PX / len(glyph)), 1, _GLYPH_PX))
    left = (_GLYPH_PX - width) // 2
    square = np.pad(cv2.resize(glyph, (width, _GLYPH_PX)), ((0, 0), (left, _GLYPH_PX - width - left)))
    vector = cv2.GaussianBlur(square, (3, 3), 0).ravel()
    vector = vector - vector.mean()
    return np.asarray(vector / (np.linalg.norm(vector) + 1e-6), np.float32)


def _square(side: int) -> NDArray[np.uint8]:
    return np.ones((side, side), np.uint8)
