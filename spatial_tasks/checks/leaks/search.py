"""Hold a task's images against those of a training set."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel, computed_field
from tqdm import tqdm

from spatial_tasks.benchmarks.common.options import without_options
from spatial_tasks.checks.defects import by_id
from spatial_tasks.checks.leaks.fingerprints import FingerprintIndex, fingerprint, fingerprints_of_copies
from spatial_tasks.checks.leaks.hashing import Hashed, Hasher, open_hasher
from spatial_tasks.checks.leaks.samples import Sample
from spatial_tasks.checks.leaks.sources import images_at, training_samples
from spatial_tasks.data.image_files import corrupt
from spatial_tasks.data.media import Media
from spatial_tasks.data.media_kinds import is_video
from spatial_tasks.errors import SpatialTasksError, some
from spatial_tasks.item import Item
from spatial_tasks.options import TaskOptions
from spatial_tasks.tasks import PLACEHOLDER, load_task

_MOST_NAMED = 1000
_MOST_LOOK_ALIKES = 2


class Leak(BaseModel, frozen=True):
    id: str
    picture: str
    """The question's media path that was found."""
    copy_of_it: str
    sample: str
    same_words: bool
    """Whether the sample asks the question too."""


class Leaks(BaseModel):
    """Its `model_dump()` is what `spatial-tasks leaks --json` prints."""

    task: str
    n: int
    ids: list[str] = []
    leaks: list[Leak] = []
    doubtful_ids: list[str] = []
    """Those of the `ids` whose image cannot be told from several others of the task."""
    same_words_only: bool
    samples: int = 0
    samples_without_pictures: int = 0
    pictures: int = 0
    """How many of the samples' images and videos were read."""
    unreadable_count: int = 0
    unreadable: dict[str, str] = {}
    """The first thousand, each with the reason."""
    unsearched_questions: int = 0
    """How many of the task's questions the option `items` leaves out."""
    frames_per_video: int | None = None
    """How many frames of each of the task's videos were looked for, if it has any."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def complete(self) -> bool:
        """If it is false, questions that are not among the `ids` may have leaked too."""
        return not (self.unreadable_count or self.unsearched_questions)


def find_leaks(
    sources: Sequence[str],
    task_name: str,
    *,
    image_roots: Sequence[Path],
    same_words: bool,
    options: TaskOptions,
) -> Leaks:
    """Find the questions that have an image in the training data. `same_words` keeps those that it asks too."""
    samples = training_samples(sources, image_roots, options)
    task = load_task(task_name, options)
    items = by_id(task.asked_items())
    result = Leaks(task=task_name, n=len(items), same_words_only=same_words)
    result.unsearched_questions = len(task.items) - len(items)
    with open_hasher(frames=options.frames) as hasher:
        search = _Search(items, task.benchmark.media(), hasher)
        result.frames_per_video = search.frames_per_video
        hashed = hasher.hashed(samples, fingerprint)
        for sample, outcomes in tqdm(hashed, "Searching the training data", unit=" samples", delay=1):
            _count(result, sample, outcomes)
            search.look_in(sample, outcomes)
    _check_images_were_read(result, sources)
    result.leaks = [search.found[item.id] for item in items if item.id in search.found]
    if same_words:
        result.leaks = [leak for leak in result.leaks if leak.same_words]
    result.ids = [leak.id for leak in result.leaks]
    result.doubtful_ids = [leak.id for leak in result.leaks if search.is_doubtful(leak)]
    return result


class _Search:
    """A task's images, and the leaks that have been found of them so far."""

    def __init__(self, items: Sequence[Item], media: Media, hasher: Hasher) -> None:
        self.found: dict[str, Leak] = {}
        self._questions = {item.id: _question_of(item) for item in items}
        self._items_showing: dict[str, list[Item]] = defaultdict(list)
        for item in items:
            for path in item.media:
                self._items_showing[path].append(item)
        self._paths = list(self._items_showing)
        self._numbers = {path: number for number, path in enumerate(self._paths)}
        self._clusters = [first.cluster for first, *_ in self._items_showing.values()]
        self._index, most_frames = _index(hasher, media, self._paths)
        self.frames_per_video = most_frames or None

    def look_in(self, sample: Sample, outcomes: Sequence[Hashed]) -> None:
        for image, outcome in zip(sample.images, outcomes, strict=True):
            if isinstance(outcome, bytes):
                for number in sorted(set(self._index.close_to(outcome))):
                    self._note(self._paths[number], image.where, sample)

    def is_doubtful(self, leak: Leak) -> bool:
        """Tell whether its image looks like those of several other scenes. The frames of one scene well may."""
        number = self._numbers[leak.picture]
        alike = {self._clusters[other] for other in self._index.look_alikes(number)}
        return len(alike - {self._clusters[number]}) > _MOST_LOOK_ALIKES

    def _note(self, path: str, copy: str, sample: Sample) -> None:
        """Keep for each question the first sample that has its image, or better, its image and its words."""
        text = _words(sample.text)
        for item in self._items_showing[path]:
            same_words = self._questions[item.id] in text
            earlier = self.found.get(item.id)
            if earlier is None or (same_words and not earlier.same_words):
                self.found[item.id] = Leak(
                    id=item.id, picture=path, copy_of_it=copy, sample=sample.where, same_words=same_words
                )


def _index(hasher: Hasher, media: Media, paths: Sequence[str]) -> tuple[FingerprintIndex, int]:
    """Return the index, and the most frames that it has of one video."""
    media.prepare(paths)
    samples = (Sample(path, images_at(media, path)) for path in paths)
    hashed = hasher.hashed(samples, fingerprints_of_copies)
    entries, most_frames = [], 0
    for sample, outcomes in tqdm(hashed, "Hashing the task's images", len(paths), unit=" files", delay=1):
        if problems := [f"{sample.where} ({outcome})" for outcome in outcomes if isinstance(outcome, str)]:
            raise corrupt(problems)
        entries.append(b"".join(outcome for outcome in outcomes if isinstance(outcome, bytes)))
        if is_video(sample.where):
            most_frames = max(most_frames, len(outcomes))
    return FingerprintIndex(entries), most_frames


def _count(result: Leaks, sample: Sample, outcomes: Sequence[Hashed]) -> None:
    result.samples += 1
    if not sample.images:
        result.samples_without_pictures += 1
    for image, outcome in zip(sample.images, outcomes, strict=True):
        if isinstance(outcome, bytes):
            result.pictures += 1
            continue
        if image.where not in result.unreadable:
            result.unreadable_count += 1
        if len(result.unreadable) < _MOST_NAMED:
            result.unreadable[image.where] = outcome


def _check_images_were_read(result: Leaks, sources: Sequence[str]) -> None:
    if result.pictures:
        return
    problems = some((f"{where} ({why})" for where, why in result.unreadable.items()), 2)
    raise SpatialTasksError(f"No image could be read in {some(sources)}, so nothing is known of leaks: {problems}.")


def _question_of(item: Item) -> str:
    """Return a question's words without the options and instructions, which a training set may put otherwise."""
    stem = without_options(item.question)
    return _words(stem.rpartition("?")[0] or stem)


def _words(text: str) -> str:
    words = re.findall(r"[^\W_]+", PLACEHOLDER.sub(" ", text.casefold()))
    return f" {' '.join(words)} "
