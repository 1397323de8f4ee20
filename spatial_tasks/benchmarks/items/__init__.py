"""Users' own questions. A task's `subset` is where they are, and its description says how to read them."""

import json
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from spatial_tasks.benchmarks.base import Questions, parse_rows
from spatial_tasks.benchmarks.common.wording import plain_text
from spatial_tasks.benchmarks.described import DescribedBenchmark, question_lists_options
from spatial_tasks.benchmarks.description import FieldMap, Place
from spatial_tasks.benchmarks.description.cells import fields_named_in
from spatial_tasks.benchmarks.description.proposal import USUAL_NAMES
from spatial_tasks.benchmarks.items.rows import OwnRowReader
from spatial_tasks.data.annotations import revision_of
from spatial_tasks.data.media_kinds import is_video
from spatial_tasks.data.own_files import OwnMedia, QuestionFiles, locate
from spatial_tasks.data.video import SamplingInTime
from spatial_tasks.files.parquet import opened_parquet, parquet_rows
from spatial_tasks.files.rows import file_rows
from spatial_tasks.files.text import Rows
from spatial_tasks.files.workbooks import QuestionColumns
from spatial_tasks.item import MARKER, Item, MediaPath, Prompt, images_then_text


class OwnBenchmark(DescribedBenchmark):
    def load(self, subset: str, part: str | None = None) -> Questions:
        return self._questions

    def media(self) -> OwnMedia:
        return OwnMedia(self._files, SamplingInTime(self.options.frames))

    def settings(self) -> dict[str, int | bool | str]:
        has_video = any(self.is_video(path) for item in self._questions.items for path in item.media)
        return self.options.video_settings if has_video else {}

    def prompt(self, item: Item) -> Prompt:
        text = item.raw.get("prompt") or plain_text(item, list_options=not question_lists_options(item))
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

    @cached_property
    def _files(self) -> QuestionFiles:
        files, root = locate(self.subset), self.description.media_root
        return files._replace(folder=Path(root)) if root else files

    @cached_property
    def _questions(self) -> Questions:
        rows = (row for file in self._files.paths for row in self._rows(file))
        reader = OwnRowReader(self.description, self._files.folder)
        items = parse_rows(rows, reader.to_item, self.subset, remedy="Mend the file.")
        self.check_categories(items, self.subset)
        return Questions(items, revision_of(json.dumps([item.model_dump() for item in items]).encode()))

    def _rows(self, file: Path) -> Rows:
        if file.suffix != ".parquet":
            fields = self.description.fields or FieldMap()
            *_, question = fields_named_in(fields.question or USUAL_NAMES["question"])
            asked = _columns(fields.question or "question|hint", fields.prompt or "prompt", fields.options or [])
            columns = QuestionColumns(asked, _columns(fields.gold or "gold|answer"))
            return file_rows(file, (tuple(name.lower() for name in question),), questions=columns)
        # The images are not read here. A row is taken to have some, unless it counts them.
        with opened_parquet(file, str(file)) as table:
            default = {"n_images": 1} if "images" in table.schema_arrow.names else {}
        rows = parquet_rows(file, str(file), lambda name: name != "images")
        return ((where, default | row) for where, row in rows)


def _columns(*places: Place) -> set[str]:
    return {name.lower() for place in places for names in fields_named_in(place) for name in names}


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


BENCHMARK = OwnBenchmark()
