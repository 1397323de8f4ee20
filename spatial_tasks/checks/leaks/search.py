"""Hold a task's images against those of a training set."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from pydantic import BaseModel
from tqdm import tqdm

from spatial_tasks.benchmarks.options import without_options
from spatial_tasks.checks.defects import by_id
from spatial_tasks.checks.leaks.fingerprints import Index, fingerprint, fingerprints_of_copies
from spatial_tasks.checks.leaks.hashing import Hasher, hasher
from spatial_tasks.checks.leaks.samples import Sample
from spatial_tasks.checks.leaks.sources import images_at, training_samples
from spatial_tasks.data.image_files import corrupt
from spatial_tasks.data.media import Media
from spatial_tasks.errors import SpatialTasksError, some
from spatial_tasks.item import Item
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


def find_leaks(sources: Sequence[str], task_name: str, *, image_roots: Sequence[Path], same_words: bool) -> Leaks:
    """Find the questions that have an image in the training data. `same_words` keeps those that it asks too."""
    samples, task = training_samples(sources, image_roots), load_task(task_name)
    asked_about: dict[str, list[tuple[Item, str]]] = defaultdict(list)
    for item in (items := by_id(task.asked_items())):
        question = _question_of(item)
        for path in item.media:
            asked_about[path].append((item, question))
    result = Leaks(task=task_name, n=len(items), same_words_only=same_words)
    found, paths = dict[str, Leak](), list(asked_about)
    with hasher() as hashing:
        index = _index(hashing, task.benchmark.media(), paths)
        outcomes = hashing.outcomes(samples, fingerprint)
        for sample, own in tqdm(outcomes, "Searching the training data", unit=" samples", delay=1):
            result.samples += 1
            result.samples_without_pictures += not own
            for image, outcome in zip(sample.images, own, strict=True):
                if isinstance(outcome, str):
                    result.unreadable_count += image.where not in result.unreadable
                    if len(result.unreadable) < _MOST_NAMED:
                        result.unreadable[image.where] = outcome
                    continue
                result.pictures += 1
                for path in (paths[number] for number in sorted(set(index.close_to(outcome)))):
                    _note(found, asked_about[path], path, image.where, sample)
    if not result.pictures:
        problems = some((f"{where} ({why})" for where, why in result.unreadable.items()), 2)
        raise SpatialTasksError(
            f"No image could be read in {some(sources)}, so nothing is known of leaks. "
            + (f"Unreadable: {problems}." if problems else "Rows must name or hold them, in a field such as `image`.")
        )
    result.leaks = [leak for item in items if (leak := found.get(item.id)) and leak.same_words >= same_words]
    result.ids = [leak.id for leak in result.leaks]
    numbers, clusters = {path: n for n, path in enumerate(paths)}, [asked_about[path][0][0].cluster for path in paths]
    for leak in result.leaks:  # The frames of one scene may well look alike.
        number = numbers[leak.picture]
        if len({clusters[other] for other in index.look_alikes(number)} - {clusters[number]}) > _MOST_LOOK_ALIKES:
            result.doubtful_ids.append(leak.id)
    return result


def _index(hashing: Hasher, media: Media, paths: Sequence[str]) -> Index:
    media.prepare(paths)
    samples, entries = (Sample(path, images_at(media, path)) for path in paths), []
    outcomes = hashing.outcomes(samples, fingerprints_of_copies)
    for sample, own in tqdm(outcomes, "Hashing the task's images", len(paths), unit=" files", delay=1):
        if problems := [f"{sample.where} ({outcome})" for outcome in own if isinstance(outcome, str)]:
            raise corrupt(problems)
        entries.append(b"".join(outcome for outcome in own if isinstance(outcome, bytes)))
    return Index(entries)


def _note(found: dict[str, Leak], questions: Iterable[tuple[Item, str]], path: str, copy: str, sample: Sample) -> None:
    """Keep for each question the first sample that has its image, or better, its image and its words."""
    text = _words(sample.text)
    for item, question in questions:
        if item.id not in found or (question in text and not found[item.id].same_words):
            found[item.id] = Leak(
                id=item.id, picture=path, copy_of_it=copy, sample=sample.where, same_words=question in text
            )


def _question_of(item: Item) -> str:
    """Return a question's words without the options and instructions, which a training set may put otherwise."""
    stem = without_options(item.question)
    return _words(stem.rpartition("?")[0] or stem)


def _words(text: str) -> str:
    words = re.findall(r"[^\W_]+", PLACEHOLDER.sub(" ", text.casefold()))
    return f" {' '.join(words)} "
