"""Small copies of the questions' images, from what is at hand and within a budget."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from tqdm import tqdm

from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.catalog.specs import get_spec
from spatial_tasks.data.http import offline
from spatial_tasks.data.images import small_jpeg
from spatial_tasks.data.media import Media
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.record import Record

_MOST_SHOWN = 8
_AT_A_TIME = 200
_SIDES_PX = (1280, 640)
"""The longer side of a copy: the first where the budget has room for all of them, and otherwise the second."""
_BYTES_OF_A_LARGE_COPY = 200_000


@dataclass
class Thumbnails:
    images: dict[str, int] = field(default_factory=dict)
    """Each JPEG, in base64, and its place."""
    shown: dict[str, tuple[list[int], int]] = field(default_factory=dict)
    """By question, the places of its images, and how many the model saw."""
    note: str = ""


def thumbnails(questions: Sequence[Record], budget_bytes: float) -> Thumbnails:
    """Shrink the images that are at hand, in the questions' order, until the budget is spent."""
    found, wanted = Thumbnails(), [question for question in questions if question.media]
    reason = "the page's budget for them is spent. Raise --image-mb for more"
    try:
        if wanted and budget_bytes > 0:
            with offline():
                if not _fill(found, wanted, _media_of(wanted[0]), budget_bytes):
                    reason = f"they are not on this machine. Run: spatial-tasks fetch {wanted[0].plain_task}"
    except SpatialTasksError as error:
        reason = f"they cannot be read. {error}".rstrip(".")
    if lacking := len(wanted) - len(found.shown):
        found.note = f"{lacking:,} of {len(wanted):,} questions are shown without their images, since {reason}."
    return found


def _media_of(question: Record) -> Media:
    benchmark = get_benchmark(question.benchmark)
    benchmark = benchmark if benchmark.breakdowns else benchmark.at(get_spec(question.task).subset)
    if not benchmark.settings().items() <= question.settings.items():
        raise SpatialTasksError(
            f"Set SPATIAL_TASKS_FRAMES and SPATIAL_TASKS_TIMESTAMPS as the run had: {question.settings}"
        )
    return benchmark.media()


def _fill(found: Thumbnails, questions: Sequence[Record], media: Media, budget_bytes: float) -> bool:
    """Add each question's images, and return whether the budget ran out."""
    absent: list[str] = []
    wanted = sum(min(_MOST_SHOWN, len(paths)) for paths in {question.media for question in questions})
    side_px = _SIDES_PX[wanted * _BYTES_OF_A_LARGE_COPY > budget_bytes]
    by_media: dict[tuple[str, ...], tuple[list[int], int]] = {}
    for number, question in enumerate(tqdm(questions, "Making thumbnails", unit="question", delay=2, leave=False)):
        if number % _AT_A_TIME == 0:
            absent = media.inspect({p for q in questions[number : number + _AT_A_TIME] for p in q.media}).missing
        if question.media not in by_media and set(question.media).isdisjoint(absent):
            if budget_bytes <= 0:
                return True
            with suppress(SpatialTasksError):  # One corrupt image does not stop a report.
                encoded, count = _encoded(question.media, media, side_px)
                budget_bytes -= sum(map(len, set(encoded).difference(found.images)))
                by_media[question.media] = [found.images.setdefault(one, len(found.images)) for one in encoded], count
        if question.media in by_media:
            found.shown[question.id] = by_media[question.media]
    return False


def _encoded(paths: Sequence[str], media: Media, side_px: int) -> tuple[list[str], int]:
    """Return a few evenly spaced images of a question, and how many it has."""
    chosen = _spread(len(paths))
    images = [image for number in chosen for image in media.open(paths[number])]
    shown = [small_jpeg(images[number], longest_side_px=side_px, quality=70) for number in _spread(len(images))]
    return shown, len(images) + len(paths) - len(chosen)


def _spread(count: int) -> list[int]:
    return sorted({round(step * (count - 1) / (_MOST_SHOWN - 1)) for step in range(_MOST_SHOWN)})
