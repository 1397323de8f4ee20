"""One of lmms-eval's own tasks, loaded by the host's own code, without its videos."""

import copy
import random
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from huggingface_hub.constants import HF_HOME
from lmms_eval.api.reasoning import parse_reasoning_tags_config, strip_reasoning_tags
from lmms_eval.api.task import ConfigurableMessagesTask
from lmms_eval.utils import load_yaml_config, resolve_cache_dir

from spatial_tasks import environment
from spatial_tasks.benchmarks.hosted.source import HostTask
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.secrets import redact

_REASONING_TAGS = '[["<think>", "</think>"], ["<analysis>", "</analysis>"]]'
"""What the host's command cuts from a reply by default, before its scorer sees it."""


class LmmsTask(HostTask):
    def __init__(self, name: str, file: Path) -> None:
        self.name, self.file = name, file
        try:
            config = load_yaml_config(str(file), mode="full")
            self.media_folder = _take_media_folder(config)
            self._task = ConfigurableMessagesTask(config=config)
        except Exception as error:  # A task's own code may raise anything.
            cause = error.last_attempt.exception() if hasattr(error, "last_attempt") else error
            raise SpatialTasksError(
                f"lmms-eval cannot load its task {name}: {redact(f'{type(cause).__name__}: {cause}')}. Check that "
                f"`lmms_eval --tasks {name}` can, with a connection and any HF_TOKEN that its data set needs."
            ) from error
        self.repository = str(self._task.config.dataset_path)
        self.metrics = list(self._task.aggregation())
        rows = self._task.task_docs
        heavy = [field.name for field in rows.features.arrow_schema if "binary" in str(field.type)]
        self.docs = rows.remove_columns(heavy).to_list()
        self._heavy = rows.select_columns(heavy).with_format("arrow") if heavy else None
        self._tags = parse_reasoning_tags_config(_REASONING_TAGS, self._task.config.reasoning_tags)

    def prompt(self, row: int) -> str:
        with _seeded(self.keys[row]):
            return f"{self._task.config.description}{self._task.doc_to_text(self._doc(row))}"

    def target(self, row: int) -> Any:
        with _seeded(self.keys[row]):
            return self._task.doc_to_target(self._doc(row))

    def embedded(self, row: int) -> dict[str, list[memoryview]]:
        if self._heavy is None:
            return {}
        table = self._heavy[row]
        return {column: _images_in(table[column][0]) for column in table.column_names}

    def visuals(self, row: int) -> list[Any]:
        return list(self._task.doc_to_visual(self._task.task_docs[row]) or ())

    def results(self, row: int, reply: str) -> dict[str, Any]:
        doc = self._task.task_docs[row] if self._task.config.process_results_use_image else self._doc(row)
        with _seeded(f"{self.keys[row]} {row}"):
            replies: Any = [[reply]]
            for step in self._task._filters[0].filters:
                replies = step.apply(replies, [doc])
            [filtered] = replies
            if self._tags and isinstance(filtered, str):
                filtered = strip_reasoning_tags(filtered, self._tags)
            return dict(self._task.process_results(doc, [filtered]))

    def overall(self, metric: str, results: Sequence[Any]) -> float | None:
        try:
            figure = self._task.aggregation()[metric](list(results))
        except Exception:  # VSI-Bench's raises a KeyError unless each of its types has a question.
            return None
        return float(figure) if isinstance(figure, Real) else None

    def _doc(self, row: int) -> dict[str, Any]:
        """Return a copy, since scorers write into their row."""
        return copy.copy(self.docs[row])


def _take_media_folder(config: dict[str, Any]) -> Path:
    """Take from a task's keys those that would have the host download all of its videos, and say where they go.

    A token is sent if there is one. The host's files demand one even for data that needs none.
    """
    options = config["dataset_kwargs"] = dict(config.get("dataset_kwargs") or {})
    if options.get("token") is True:
        del options["token"]
    home = environment.variable("HF_HOME") or HF_HOME
    folder = resolve_cache_dir(options.get("cache_dir", ""), base_dir=str(Path(home).expanduser()))
    if options.pop("video", False):
        del options["cache_dir"]
    return Path(folder)


def _images_in(cell: "pa.Scalar[Any]") -> list[memoryview]:
    """Find the images in a cell of bytes, of the `datasets` library's form, or of a list of either."""
    if not cell.is_valid:
        return []
    if isinstance(cell, pa.ListScalar):
        return [image for inner in cell for image in _images_in(inner)]
    if isinstance(cell, pa.StructScalar):
        if "path" in cell and not cell["bytes"].is_valid:
            return [memoryview(Path(cell["path"].as_py()).read_bytes())]
        return [image for inner in cell.values() for image in _images_in(inner)]
    return [memoryview(cell.as_buffer())] if isinstance(cell, pa.BinaryScalar) else []


@contextmanager
def _seeded(key: str) -> Iterator[None]:
    """Seed what a task's functions may draw at random from, and leave the run's own generators as they were."""
    states = random.getstate(), np.random.get_state()
    seed = zlib.crc32(key.encode())
    random.seed(seed)
    np.random.seed(seed)
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
