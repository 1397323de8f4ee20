"""A question, and the way it is put to a model."""

from collections.abc import Iterable
from dataclasses import dataclass

from pydantic import BaseModel

from spatial_metrics import Grading, Kind

MARKER = "<image>"
"""Stands in the text of a prompt for an image."""


class Item(BaseModel, frozen=True):
    """One question, in the same form for every benchmark."""

    id: str
    question: str
    kind: Kind
    options: dict[str, str] | None = None
    """Label to text. Where the model is shown no letters, each text is its own label."""
    unit: str | None = None
    gold: str | float
    """An option's label, "yes" or "no", or a number in `unit`."""
    grading: Grading = "exact"
    media: tuple[str, ...] = ()
    """Relative paths, in the order in which the model sees them. One may stand for a video or a set of views."""
    cluster: str
    """Questions about one image or video share a cluster, since their scores are not independent."""
    categories: dict[str, str] = {}
    """Breakdown to category, such as {"axis": "Left/right"}."""
    raw: dict[str, str] = {}
    """Fields of the authors' row that their prompt or their scorer needs, unchanged."""
    rotation: int = 0
    """Which of `rotations` forms it is: how many places its options are rotated, or 1 if its images are flipped."""
    rotations: int = 1

    @property
    def is_lettered(self) -> bool:
        return bool(self.options) and all(len(label) == 1 for label in self.options or ())

    @property
    def target(self) -> str:
        """The gold, written as a reply."""
        if isinstance(self.gold, str):
            return self.gold
        return f"{self.gold:.12g} {self.unit or ''}".strip()


@dataclass(frozen=True)
class MediaPath:
    """Stands in a prompt for an image, or for the frames of a video."""

    path: str


@dataclass(frozen=True)
class Prompt:
    """Text and images in the order of one user turn."""

    parts: tuple[str | MediaPath, ...]

    @classmethod
    def joined(cls, parts: Iterable[str | MediaPath]) -> "Prompt":
        """Make a prompt of the parts, with neighbouring texts made one."""
        merged: list[str | MediaPath] = []
        for part in parts:
            if merged and isinstance(part, str) and isinstance(merged[-1], str):
                merged[-1] += part
            else:
                merged.append(part)
        return cls(tuple(merged))

    def with_text(self, more: str) -> "Prompt":
        """Return the prompt with more text at the end of its last text."""
        last = max(index for index, part in enumerate(self.parts) if isinstance(part, str))
        return Prompt.joined((*self.parts[: last + 1], more, *self.parts[last + 1 :]))

    @property
    def text(self) -> str:
        return "".join(part for part in self.parts if isinstance(part, str))

    @property
    def images(self) -> list[str]:
        return [part.path for part in self.parts if isinstance(part, MediaPath)]


def images_then_text(item: Item, text: str) -> Prompt:
    return Prompt((*map(MediaPath, item.media), text))
