"""Turn the rows of one of lmms-eval's tasks into Items."""

import os
import re
import zlib
from collections.abc import Sequence
from functools import cached_property
from itertools import count
from pathlib import Path

from spatial_tasks.benchmarks.description import Description
from spatial_tasks.benchmarks.description.host_rows import HOST_METRIC, UNKNOWN_KIND, HostRow, described_ids
from spatial_tasks.benchmarks.description.proposal import proposal
from spatial_tasks.benchmarks.hosted.media import in_a_column, is_shown_by_the_host, shown_by_the_host
from spatial_tasks.benchmarks.hosted.source import HostTask
from spatial_tasks.benchmarks.marked import described_as
from spatial_tasks.data.own_files import EMBEDDED
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.files.locations import path_below
from spatial_tasks.item import MARKER, Item

HOST_TASK, HOST_ROW, HOST_MARK = "host_task", "host_row", "host_mark"
"""Keys of an Item's `raw`, with which the host's scorer can be called and its mark be found."""
NUMBERED_MARKER = re.compile(r"<image#(\d+)>")
"""Stands in a prompt for one of an Item's media, from 1. Rotation moves it like any other option's text."""
_TAIL_BYTES = 64


class HostQuestions:
    def __init__(self, task: HostTask, description: Description) -> None:
        self.task, self._description = task, description

    @cached_property
    def items(self) -> list[Item]:
        """A described task takes the host's mark for a gold that is in doubt, unless most of them are."""
        media = [self._media(number) for number in range(len(self.task.docs))]
        rows = [self._row(number, paths) for number, paths in enumerate(media)]
        ids = described_ids(rows) or self._numbers()
        items, doubts = [], []
        for number, row in enumerate(rows):
            raw = self._raw(number, row)
            try:
                answer = row.answer()
            except ValueError as error:
                answer, raw = row.unknown_answer(), raw | {UNKNOWN_KIND: "yes"}
                if row.answer_type.kind != "marked_by_the_host":
                    doubts.append((number, error))
            cluster = row.scene or self._first_image(number, media[number]) or ids[number]
            item = Item(
                id=ids[number],
                question=row.question,
                **answer,
                media=media[number],
                cluster=cluster,
                categories=row.categories,
                raw=raw,
            )
            items.append(item)
        if len(doubts) > (len(items) / 2 if self._description.fields else 0):
            raise self._refusal(*doubts[0], len(doubts))
        return items

    @cached_property
    def media_root(self) -> Path:
        """Where the paths of the media start."""
        if self._description.media_root:
            return Path(self._description.media_root)
        if self._paths_from_the_host:
            paths = [path for own in self._paths_from_the_host for path in own]
            return Path(os.path.commonpath([Path(path).absolute().parent for path in paths]))
        return self.task.media_folder

    def _numbers(self) -> list[str]:
        prefix = f"{self.task.name}/" if len(self._description.host_task) > 1 else ""
        return [f"{prefix}{number}" for number in range(len(self.task.docs))]

    def _row(self, number: int, media: Sequence[str]) -> HostRow:
        doc, prompt = self.task.docs[number], self.task.prompt(number)
        if MARKER in prompt and prompt.count(MARKER) == len(media) and not is_shown_by_the_host(media[0]):
            numbers = count(1)
            prompt = re.sub(MARKER, lambda _: f"<image#{next(numbers)}>", prompt)
        added = {"input": prompt, "target": self.task.target(number), "host_task": self.task.name}
        return HostRow({**doc, **added}, self._description)

    def _raw(self, number: int, row: HostRow) -> dict[str, str]:
        raw = {"prompt": row.prompt, HOST_TASK: self.task.name, HOST_ROW: self.task.keys[number]}
        raw[HOST_METRIC] = self._description.host_metric or self.task.metrics[0]
        if isinstance(mark := self._description.fields and self._description.fields.mark, str):
            raw[HOST_MARK] = mark
        return raw | described_as(self._description)

    def _media(self, number: int) -> tuple[str, ...]:
        if not self._is_media_described:
            if self._paths_from_the_host:
                paths = (os.fspath(Path(path).absolute()) for path in self._paths_from_the_host[number])
                return tuple(path_below(self.media_root, path) for path in paths)
            return (shown_by_the_host(self.task, number),) if self._has_visuals else ()
        in_columns = {
            column: [in_a_column(self.task, number, column, place) for place in range(len(images))]
            for column, images in self.task.embedded(number).items()
        }
        found = HostRow({**self.task.docs[number], **in_columns}, self._description).media
        if not found or not all(isinstance(path, str) for path in found):
            raise self._refusal(number, ValueError("it has no image or video where `media` says"))
        own = {path for paths in in_columns.values() for path in paths}
        try:
            return tuple(path if path in own else path_below(self.media_root, path) for path in found)
        except ValueError as error:
            raise self._refusal(number, error) from error

    @property
    def _is_media_described(self) -> bool:
        return bool(self._description.fields and self._description.fields.media)

    @cached_property
    def _first_visuals(self) -> list[list[object]]:
        """What the host shows for a few rows, from all over the data."""
        step = max(1, len(self.task.docs) // 4)
        return [self._visuals(number) for number in range(0, len(self.task.docs), step)]

    @property
    def _has_visuals(self) -> bool:
        return any(self._first_visuals)

    @cached_property
    def _paths_from_the_host(self) -> list[list[str]]:
        """Each row's files, for a task whose media are not described and whose own function gives paths."""
        if self._is_media_described or not any(isinstance(one, str) for own in self._first_visuals for one in own):
            return []
        found = []
        for number in range(len(self.task.docs)):
            visuals = self._visuals(number)
            if not all(isinstance(one, str) for one in visuals):
                raise self._refusal(number, ValueError("the host shows images for it, and files for other rows"))
            found.append(list(map(str, visuals)))
        return found

    def _visuals(self, number: int) -> list[object]:
        try:
            return self.task.visuals(number)
        except OSError as error:
            raise self._refusal(number, ValueError(f"the host has not unpacked its media ({error})")) from error

    def _first_image(self, number: int, media: Sequence[str]) -> str:
        """Tell images apart by their sizes and last bytes, since hashing them whole would read the whole data set."""
        if media and not media[0].startswith(EMBEDDED):
            return media[0]
        images = [image for own in self.task.embedded(number).values() for image in own]
        return f"image {len(images[0])}-{zlib.crc32(images[0][-_TAIL_BYTES:]):08x}" if images else ""

    def _refusal(self, number: int, error: ValueError, count: int = 1) -> SpatialTasksError:
        name, doc = self.task.name, self.task.docs[number]
        others = f" So it is in {count - 1:,} more rows." if count > 1 else ""
        return SpatialTasksError(
            f"Row {number} of lmms-eval's {name} is in doubt: {error}.{others} Points, boxes and free text cannot be "
            "graded. Otherwise, describe the task in a YAML file that SPATIAL_TASKS_PATH names. "
            f"{proposal({**doc, **dict.fromkeys(self.task.embedded(number), 'an embedded.png')})}\n"
            f"task: spatial_{name}\nhost_task: {name}"
        )
