"""A task of lmms-eval's own, asked in our way. The host supplies the rows, the prompt and the official scorer."""

import json
from collections.abc import Sequence
from functools import cached_property

from spatial_tasks.benchmarks.base import Questions
from spatial_tasks.benchmarks.description.host_rows import HOST_METRIC, HOST_SCORE, IS_OFFICIAL, UNKNOWN_KIND, mark_in
from spatial_tasks.benchmarks.hosted.media import host_media
from spatial_tasks.benchmarks.hosted.questions import HOST_MARK, HOST_ROW, HOST_TASK, NUMBERED_MARKER, HostQuestions
from spatial_tasks.benchmarks.hosted.source import HostTask, last_opened, open_host_task
from spatial_tasks.benchmarks.marked import MarkedBenchmark
from spatial_tasks.data.annotations import revision_of
from spatial_tasks.data.media import Media
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.item import Item, MediaPath, Prompt, images_then_text
from spatial_tasks.record import Record


class HostedBenchmark(MarkedBenchmark):
    def load(self, subset: str, part: str | None = None) -> Questions:
        """Where a part is one of several tasks of the host's, only that one is loaded."""
        names = self.description.host_task
        names = tuple(name for name in names if part and name.endswith(f"_{part}")) or names
        items = [item for name in names for item in self._questions_of(name).items]
        self.check_categories(items, f"lmms-eval's {subset}")
        asked = sorted((item.id, item.raw[HOST_ROW], item.raw["prompt"]) for item in items)
        return Questions(items, revision_of(json.dumps(asked).encode()))

    def media(self) -> Media:
        first = next(iter(self._by_name.values()), None) or self._questions_of(self.description.host_task[0])
        return host_media(lambda name: self._questions_of(name).task, first.task, first.media_root, self.options.frames)

    def settings(self) -> dict[str, int | bool | str]:
        loaded = (item for questions in self._by_name.values() for item in questions.items)
        return self.options.video_settings if any(map(self.is_about_a_video, loaded)) else {}

    def prompt(self, item: Item) -> Prompt:
        """Like the host, it strips the texts between images that stand within the prompt."""
        first, *others = NUMBERED_MARKER.split(item.raw["prompt"])
        if not others:
            return images_then_text(item, first)
        parts: list[str | MediaPath] = [first.strip()]
        for number, after in zip(others[::2], others[1::2], strict=True):
            parts += [MediaPath(item.media[int(number) - 1]), after.strip()]
        return Prompt(tuple(part for part in parts if part))

    def blind_prompt(self, item: Item) -> Prompt:
        text = item.raw["prompt"]
        return Prompt((NUMBERED_MARKER.sub("", text).strip() if NUMBERED_MARKER.search(text) else text,))

    def can_flip(self, item: Item) -> bool:
        return UNKNOWN_KIND not in item.raw

    def has_neutral_prompt(self, item: Item) -> bool:
        return self.is_described(item)

    def marked(self, item: Item, reply: str) -> Item:
        """The host's scorer knows a question only as its data has it, so a rotated or mirrored one gets no mark."""
        if item.rotations > 1:
            return item
        task, metric = self._task_of(item), item.raw[HOST_METRIC]
        mark = mark_in(metric, self._result(item, reply), item.raw.get(HOST_MARK))
        if mark is not None:
            return item.model_copy(update={"raw": item.raw | {HOST_SCORE: repr(mark), IS_OFFICIAL: "yes"}})
        if UNKNOWN_KIND in item.raw:
            raise SpatialTasksError(
                f"Neither we nor the metric {metric} of {task.name} can grade question {item.id}. In the task's YAML, "
                "mend `host_metric`, or `mark` under `fields`."
            )
        return item

    def host_overall(self, records: Sequence[Record]) -> float | None:
        results = [self._result(record, record.response) for record in records]
        return self._task_of(records[0]).overall(records[0].raw[HOST_METRIC], results)

    def _result(self, item: Item, reply: str) -> object:
        task = self._task_of(item)
        return task.results(task.row_with(item.raw[HOST_ROW]), reply).get(item.raw[HOST_METRIC])

    def _task_of(self, item: Item) -> HostTask:
        return last_opened(item.raw[HOST_TASK], self.options.task_path)

    def _questions_of(self, name: str) -> HostQuestions:
        if name not in self._by_name:
            self._by_name[name] = HostQuestions(open_host_task(name, self.options.task_path), self.description)
        return self._by_name[name]

    @cached_property
    def _by_name(self) -> dict[str, HostQuestions]:
        return {}


BENCHMARK = HostedBenchmark()
