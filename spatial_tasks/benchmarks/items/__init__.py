"""Users' own questions, in the Item format that `spatial-tasks export` writes. A task's `subset` is where they are."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from spatial_tasks.benchmarks.base import Benchmark, Questions, breakdowns_in, parse_rows
from spatial_tasks.benchmarks.common.options import parse_options
from spatial_tasks.benchmarks.common.wording import plain_text
from spatial_tasks.benchmarks.items.rows import MARKER, to_item
from spatial_tasks.data.annotations import revision_of
from spatial_tasks.data.media_kinds import is_video
from spatial_tasks.data.own_files import OwnMedia, QuestionFiles, locate
from spatial_tasks.data.video import SamplingInTime
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.files.parquet import opened_parquet, parquet_rows
from spatial_tasks.files.rows import file_rows
from spatial_tasks.files.text import Rows
from spatial_tasks.item import Item, MediaPath, Prompt, images_then_text


class OwnBenchmark(Benchmark):
    breakdowns: ClassVar = {}
    has_unknown_wording = True

    def breakdowns_of(self, items: Iterable[Item]) -> Mapping[str, Sequence[str]]:
        return breakdowns_in(items)

    def part_name(self, breakdown: str, category: str) -> str:
        return re.sub(r"\W+", "_", f"{breakdown} {category}".lower()).strip("_")

    def load(self, subset: str, part: str | None = None) -> Questions:
        return self._questions

    def media(self) -> OwnMedia:
        return OwnMedia(self._files, SamplingInTime(self.options.frames))

    def settings(self) -> dict[str, int | bool | str]:
        has_video = any(self.is_video(path) for item in self._questions.items for path in item.media)
        return self.options.video_settings if has_video else {}

    def is_video(self, path: str) -> bool:
        return is_video(path)

    def prompt(self, item: Item) -> Prompt:
        text = item.raw.get("prompt") or plain_text(item, list_options=not _lists_options(item))
        if "prompt" not in item.raw and _would_run_together(item.media):
            return Prompt.joined((*_labelled(item.media), f"\n{text}"))
        if MARKER not in item.raw.get("prompt", ""):
            return images_then_text(item, text)
        first, *others = text.split(MARKER)
        # One marker stands for all of the media. Several stand for one path each.
        groups = [item.media] if len(others) == 1 else [(path,) for path in item.media]
        parts: list[str | MediaPath] = [first]
        for group, after in zip(groups, others, strict=True):
            parts += [*map(MediaPath, group), after]
        return Prompt(tuple(part for part in parts if part))

    def can_rotate(self, item: Item) -> bool:
        return "prompt" not in item.raw and super().can_rotate(item)

    def reworded(self, item: Item, options: Mapping[str, str]) -> str:
        return super().reworded(item, options) if _lists_options(item) else item.question

    @cached_property
    def _files(self) -> QuestionFiles:
        return locate(self.subset)

    @cached_property
    def _questions(self) -> Questions:
        rows = (row for file in self._files.paths for row in _rows(file))
        items = parse_rows(rows, to_item, self.subset, remedy="Mend the file.")
        self._check_metric_names(items)
        return Questions(items, revision_of(json.dumps([item.model_dump() for item in items]).encode()))

    def _check_metric_names(self, items: Sequence[Item]) -> None:
        category_by_name: dict[str, str] = {}
        for breakdown, categories in self.breakdowns_of(items).items():
            for category in categories:
                name = self.part_name(breakdown, category)
                other = category_by_name.setdefault(name, category)
                if other != category:
                    raise SpatialTasksError(
                        f"In {self.subset}, the categories {other!r} and {category!r} would both be the metric "
                        f"score_{name}. Make them the same, or make them differ in a letter or digit."
                    )


def _would_run_together(media: Sequence[str]) -> bool:
    """Sent as images, a video's frames do not show where the video ends and the next image or video begins."""
    return len(media) > 1 and any(_kind_of(path) == "Video" for path in media)


def _labelled(media: Sequence[str]) -> list[str | MediaPath]:
    """Put each on a line of its own, after a label such as "Video 2:"."""
    counts: Counter[str] = Counter()
    parts: list[str | MediaPath] = []
    for path in media:
        kind, line_break = _kind_of(path), "\n" if parts else ""
        counts[kind] += 1
        parts += [f"{line_break}{kind} {counts[kind]}: ", MediaPath(path)]
    return parts


def _kind_of(path: str) -> str:
    """A prompt is made without opening the media, and a GIF's name does not say whether it moves."""
    if path.lower().endswith(".gif"):
        return "GIF"
    return "Video" if is_video(path) else "Image"


def _lists_options(item: Item) -> bool:
    return list(parse_options(item.question)) == list(item.options or ())


def _rows(file: Path) -> Rows:
    if file.suffix != ".parquet":
        return file_rows(file, ("question",))
    # The images are not read here. A row is taken to have some, unless it counts them.
    with opened_parquet(file, str(file)) as table:
        default = {"n_images": 1} if "images" in table.schema_arrow.names else {}
    return ((where, default | row) for where, row in parquet_rows(file, str(file), lambda name: name != "images"))


BENCHMARK = OwnBenchmark()
