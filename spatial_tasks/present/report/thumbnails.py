"""Small copies of the questions' images, from what is at hand and within a budget."""

from collections import Counter, deque
from collections.abc import Sequence
from typing import NamedTuple

from tqdm import tqdm

from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.catalog.specs import get_spec
from spatial_tasks.data.http import offline
from spatial_tasks.data.images import small_jpeg
from spatial_tasks.data.media import Media
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.options import TaskOptions
from spatial_tasks.record import Record

_MOST_SHOWN = 8
_LARGE_SIDE_PX = 1280
_SMALL_SIDE_PX = 640
_BYTES_OF_A_LARGE_COPY = 200_000
_NO_ROOM = "the page's budget for them is spent. Raise --image-mb for more"


class Thumbnail(NamedTuple):
    jpeg: str
    """In base64."""
    width: int
    height: int


class Shown(NamedTuple):
    """What the page has of one question's images."""

    places: Sequence[int] = ()
    """Where they are in the album."""
    total: int = 0
    """How many the model saw."""
    why_none: str = ""
    """Why it has none of them, in words that follow "since"."""


class Album:
    """The thumbnails of one task's questions, which are made one question at a time."""

    def __init__(self, questions: Sequence[Record], share_bytes: float) -> None:
        """The copies are large if `share_bytes` has room for all of them at that size."""
        self.images: dict[Thumbnail, int] = {}
        """Each thumbnail and its place."""
        self.shown: dict[str, Shown] = {}
        """By id, for each question that has images."""
        self.waiting = deque(question for question in questions if question.media)
        self.spent_bytes = 0
        wanted = sum(min(_MOST_SHOWN, len(paths)) for paths in {question.media for question in questions})
        self._side_px = _LARGE_SIDE_PX if wanted * _BYTES_OF_A_LARGE_COPY <= share_bytes else _SMALL_SIDE_PX
        self._is_full = False
        self._first_error = ""  # It stands for the others, so that the page has one note on them all.
        self._media: Media | None = None
        self._by_paths: dict[tuple[str, ...], Shown] = {}

    def add_next(self, room_bytes: float) -> None:
        """Add the next question's images. Once some have not fitted, only those that it already has are given."""
        question = self.waiting.popleft()
        if question.media not in self._by_paths:
            try:
                self._by_paths[question.media] = self._add(question, room_bytes)
            except SpatialTasksError as error:
                self._first_error = self._first_error or str(error).rstrip(".")
                self._by_paths[question.media] = Shown(why_none=f"they cannot be read. {self._first_error}")
        self.shown[question.id] = self._by_paths[question.media]

    def notes(self) -> list[str]:
        """Say how many questions lack their images, for each reason."""
        reasons = Counter(shown.why_none for shown in self.shown.values() if shown.why_none)
        return [
            f"{count:,} of {len(self.shown):,} questions are shown without their images, since {reason}."
            for reason, count in reasons.items()
        ]

    def _add(self, question: Record, room_bytes: float) -> Shown:
        if self._is_full or room_bytes <= 0:
            return Shown(why_none=_NO_ROOM)
        self._media = self._media or _media_of(question)
        inspection = self._media.inspect(question.media)
        if inspection.missing:
            return Shown(why_none=f"they are not on this machine. Run: spatial-tasks fetch {question.plain_task}")
        if inspection.unreadable:
            return Shown(why_none=f"their files are damaged. Run: spatial-tasks check {question.plain_task}")
        copies, total = _copies(question.media, self._media, self._side_px)
        size = sum(len(copy.jpeg) for copy in set(copies) if copy not in self.images)
        if size > room_bytes:
            self._is_full = True
            return Shown(why_none=_NO_ROOM)
        self.spent_bytes += size
        return Shown([self.images.setdefault(copy, len(self.images)) for copy in copies], total)


def albums(tasks: Sequence[Sequence[Record]], budget_bytes: float) -> list[Album]:
    """Return an album for each task's questions, filled in their order until the one budget is spent.

    The task that has spent least goes next. So each has an equal share, and what one leaves the others get.
    """
    with_images = sum(any(question.media for question in questions) for questions in tasks)
    found = [Album(questions, budget_bytes / max(1, with_images)) for questions in tasks]
    turns = range(sum(len(album.waiting) for album in found))
    with offline():
        for _ in tqdm(turns, "Making thumbnails", unit="question", delay=2, leave=False):
            poorest = min((album for album in found if album.waiting), key=lambda album: album.spent_bytes)
            poorest.add_next(budget_bytes - sum(album.spent_bytes for album in found))
    return found


def _media_of(question: Record) -> Media:
    """Return the media as the question's run had it, such as with its number of frames."""
    options = TaskOptions.of(question)
    spec = get_spec(question.plain_task, options.task_path)
    if spec.benchmark != question.benchmark:
        raise SpatialTasksError(f"{spec.name} now names another benchmark than it did in this run.")
    return get_benchmark(spec.benchmark).at(spec.subset, options).media()


def _copies(paths: Sequence[str], media: Media, side_px: int) -> tuple[list[Thumbnail], int]:
    """Return a few evenly spaced images of a question, and how many it has."""
    chosen = _spread(len(paths))
    images = [image for number in chosen for image in media.open(paths[number])]
    copies = []
    for number in _spread(len(images)):
        image = images[number]
        jpeg = small_jpeg(image, longest_side_px=side_px, quality=70)
        copies.append(Thumbnail(jpeg, image.width, image.height))
    unopened = len(paths) - len(chosen)
    return copies, len(images) + unopened


def _spread(count: int) -> list[int]:
    return sorted({round(step * (count - 1) / (_MOST_SHOWN - 1)) for step in range(_MOST_SHOWN)})
