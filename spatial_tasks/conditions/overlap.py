"""Show where neighbouring views overlap, by joining them side by side with lines between matched points."""

from itertools import pairwise

from PIL import Image, ImageColor, ImageDraw

from spatial_tasks.conditions.base import Condition
from spatial_tasks.data.image_files import StoredImage
from spatial_tasks.data.media import Combined, Media
from spatial_tasks.item import Item, MediaPath, Prompt

Point = tuple[float, float]

# Our own wording and matcher. MMSI-Bench's authors used PATS, and released neither.
EXPLANATION = (
    "After the question's own images come extra ones, each with two consecutive images side by side. "
    "Their lines join points that seem to be the same in both. If there are no lines, no such points were found.\n"
)
_PREFIX, _SEPARATOR = "overlap:", "|"
_HEIGHT_PX = 640
_MOST_LINES = 12


class Overlap(Condition):
    name = "overlap"
    change = "marking matching points in the images"
    for_own_tasks = False
    needs = "several views of one scene in every question"

    def prompt(self, item: Item) -> Prompt:
        prompt = super().prompt(item)
        views = prompt.images
        return Prompt((*map(MediaPath, views), MediaPath(_PREFIX + _SEPARATOR.join(views)), EXPLANATION + prompt.text))

    def media(self) -> Media:
        views = super().media()
        return Combined(_PREFIX, _Overlaps(views), views)


class _Overlaps(Media):
    def __init__(self, media: Media) -> None:
        self._media = media

    def stored(self, path: str) -> list[StoredImage]:
        views = [view for part in path.removeprefix(_PREFIX).split(_SEPARATOR) for view in self._media.open(part)]
        return [StoredImage.drawn(draw_overlap(left, right)) for left, right in pairwise(views)]


def draw_overlap(left: Image.Image, right: Image.Image) -> Image.Image:
    left, right = (view.resize((max(1, view.width * _HEIGHT_PX // view.height), _HEIGHT_PX)) for view in (left, right))
    joined = Image.new("RGB", (left.width + right.width, _HEIGHT_PX))
    joined.paste(left)
    joined.paste(right, (left.width, 0))
    draw = ImageDraw.Draw(joined)
    for number, (start, (x, y)) in enumerate(matched_points(left, right)):
        colour, end = ImageColor.getrgb(f"hsv({number * 150 % 360},100%,100%)"), (x + left.width, y)
        draw.line([start, end], colour, width=2)
        for x, y in (start, end):
            draw.ellipse([x - 5, y - 5, x + 5, y + 5], colour, "black")
    return joined


def matched_points(left: Image.Image, right: Image.Image) -> list[tuple[Point, Point]]:
    """Return SIFT matches that are distinctive, agree on one pair of cameras, and lie well apart."""
    import cv2
    import numpy as np

    from spatial_tasks.data.sift import FEWEST_MATCHES, SiftMatcher

    matcher = SiftMatcher(ratio=0.7)
    features = [matcher.features(np.asarray(view.convert("L"))) for view in (left, right)]
    found = matcher.matches(*features)
    if not found:
        return []
    starts, ends = (points.astype(np.float32) for points in found)
    _, agrees = cv2.findFundamentalMat(starts, ends, cv2.FM_RANSAC, 1.5, 0.999)
    if agrees is None or agrees.sum() < FEWEST_MATCHES:
        return []
    pairs = zip(*(map(tuple, points.tolist()) for points in found), strict=True)
    chosen: list[tuple[Point, Point]] = []
    for pair, kept in zip(pairs, agrees.ravel(), strict=True):
        if kept and all(np.hypot(*np.subtract(pair[0], other)) > left.height / 12 for other, _ in chosen):
            chosen.append(pair)
    return chosen[:_MOST_LINES]


CONDITIONS = (Overlap,)
