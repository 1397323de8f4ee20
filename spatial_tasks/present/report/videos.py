"""What each run's model was given of a question about a video. It is made again as the run made it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from spatial_tasks.benchmarks import Benchmark
from spatial_tasks.conditions.time.shuffled import Shuffled
from spatial_tasks.data.image_files import StoredImage
from spatial_tasks.item import Item
from spatial_tasks.logs.recorded_tasks import options_for_media, task_of_records
from spatial_tasks.options import TaskOptions
from spatial_tasks.record import Record, fields_of
from spatial_tasks.study.scored_run import ScoredRun
from spatial_tasks.tasks import Task


class Viewer(NamedTuple):
    """One request of a run."""

    run: int
    """The run's place among those of its task."""
    form: str
    """Which of its question's requests it is, if there are several."""


class Given(NamedTuple):
    """The media of one request."""

    viewer: Viewer
    task: Task
    request: Item
    paths: tuple[str, ...]
    checksum: str | None
    """Of the images, if the run recorded one."""

    @property
    def are_ready_made_frames(self) -> bool:
        return self.task.benchmark.has_ready_made_frames(self.request)

    @property
    def is_shuffled(self) -> bool:
        """Whether its frames have the times of the places that they were moved to, and not their own."""
        return isinstance(self.task.condition, Shuffled)

    def stored(self) -> list[list[StoredImage]]:
        """Return the images in their order, with those of one video together."""
        images = (part for part in self.task.stored_parts(self.request) if isinstance(part, StoredImage))
        if self.are_ready_made_frames or len(self.paths) == 1:
            return [list(images)]
        return [list(islice(images, len(self.task.media.stored(path)))) for path in self.paths]


class Videos:
    """The videos of one task's runs."""

    def __init__(self, questions: Sequence[Record], runs: Sequence[ScoredRun], benchmark: Benchmark) -> None:
        self._ids = {question.id for question in questions if benchmark.is_about_a_video(question)}
        self._runs = runs
        self._tasks: dict[tuple[str, TaskOptions], Task] = {}

    def given(self, id_: str) -> list[Given]:
        """Return what each request of a question had, if it is about a video.

        Those with no condition come first, and then those with the fewest frames.
        """
        return self._by_question[id_] if id_ in self._ids else []

    def frame_count(self) -> int:
        """Return how many frames the requests have at most, with those that they share counted once."""
        counts: dict[tuple[str, TaskOptions], int] = {}
        for requests in self._by_question.values():
            for given in requests:
                options, is_video = given.task.options, given.task.condition.is_video
                counts |= {(path, options): options.frames if is_video(path) else 1 for path in given.paths}
        return sum(counts.values())

    @cached_property
    def _by_question(self) -> dict[str, list[Given]]:
        found: dict[str, list[Given]] = defaultdict(list)
        for run in sorted(self._runs, key=_plainest_first):
            if run.source.condition.shows_images and not self._ids.isdisjoint(run.questions):
                for id_, given in self._of_run(run):
                    found[id_].append(given)
        return found

    def _of_run(self, run: ScoredRun) -> Iterator[tuple[str, Given]]:
        task, number = self._task_of(run), self._runs.index(run)
        requests = {(record.id, record.rotation): record for record in run.records() if record.id in self._ids}
        for (id_, rotation), record in sorted(requests.items()):
            viewer = Viewer(number, task.condition.request_name(rotation) if record.rotations > 1 else "")
            request = Item(**fields_of(record, Item))
            yield id_, Given(viewer, task, request, tuple(task.prompt(request).images), record.images)

    def _task_of(self, run: ScoredRun) -> Task:
        first = run.source.first
        if (key := (first.task, options_for_media(first))) not in self._tasks:
            self._tasks[key] = task_of_records(first, run.questions)
        return self._tasks[key]


def _plainest_first(run: ScoredRun) -> tuple[str, int]:
    first = run.source.first
    return first.condition or "", int(first.settings.get("frames", 0))
