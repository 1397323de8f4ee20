"""The forms in which a corpus is written: our Item format, and those that three trainers read."""

import json
import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from spatial_tasks.benchmarks.common.wording import plain_text
from spatial_tasks.files.storage import replacing, write_whole
from spatial_tasks.files.text import Row
from spatial_tasks.generate.drawing import Drawing
from spatial_tasks.generate.sources.photos import NOTES
from spatial_tasks.generate.stream import GeneratedQuestion
from spatial_tasks.item import MARKER, Item
from spatial_tasks.training.export import SCHEMA, item_row
from spatial_tasks.training.schemas import IMAGES, TEXT, schema_with_images

CONVERSATIONS = "conversations.jsonl"
_ROWS_AT_A_TIME = 46
_TURNS = pa.list_(pa.struct({"role": TEXT, "content": TEXT}))
_FOR_REWARDS = {"question": TEXT, "options": pa.list_(TEXT), "unit": TEXT, "grading": TEXT}


@dataclass(frozen=True)
class Format:
    row: Callable[[Item, list[Any]], Row]
    """Takes a question and its images, which are in the form of `datasets` for Parquet and are paths for JSON."""
    schema: pa.Schema | None
    """None for JSON Lines."""
    usage: str

    def file(self, folder: Path, part: int) -> Path:
        return folder / "data" / f"train-{part:05}.{'parquet' if self.schema else 'jsonl'}"

    def write(self, folder: Path, part: int, questions: Iterable[GeneratedQuestion]) -> None:
        """Write a part's file, which appears whole or not at all."""
        with replacing(self.file(folder, part)) as file:
            if not self.schema:
                # The images wait among our own notes, so that a false start leaves none in the folder.
                waiting = folder / NOTES / f"pictures-{part:05}"
                lines = (json.dumps(self.row(made.item, _saved(made, waiting))) for made in questions)
                file.writelines(f"{line}\n".encode() for line in lines)
                _move_into(folder / "images", waiting)
                return
            rows = self._with_images(questions)
            # A dictionary that holds a whole group stores each image once, however many of its rows show it.
            with pq.ParquetWriter(file, self.schema, dictionary_pagesize_limit=64 << 20) as writer:
                while group := list(islice(rows, _ROWS_AT_A_TIME)):
                    writer.write_table(pa.Table.from_pylist(group, self.schema))

    def _with_images(self, questions: Iterable[GeneratedQuestion]) -> Iterator[Row]:
        drawings: dict[str, Drawing] = {}

        @lru_cache(maxsize=32)  # Questions that follow each other often show the same views.
        def encoded(path: str) -> bytes:
            return drawings[path].jpeg()

        for made in questions:
            drawings = made.drawings
            yield self.row(made.item, [{"bytes": encoded(path), "path": None} for path in made.item.media])


def _saved(made: GeneratedQuestion, folder: Path) -> list[str]:
    for path, drawing in made.drawings.items():
        if not (file := folder / path).is_file():
            write_whole(file, drawing.jpeg())
    return [f"images/{path}" for path in made.item.media]


def _move_into(images: Path, waiting: Path) -> None:
    for file in list(waiting.rglob("[!.]*")):
        if file.is_file() and not (target := images / file.relative_to(waiting)).exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            file.replace(target)
    shutil.rmtree(waiting, ignore_errors=True)


def _for_rewards(item: Item) -> Row:
    options = item.options and list(item.options.values())
    return {"question": item.question, "options": options, "unit": item.unit, "grading": item.grading}


def _trl(item: Item, images: list[Any]) -> Row:
    """TRL itself puts the images before a prompt that is plain text."""
    return {
        "id": item.id,
        "family": item.categories["family"],
        "prompt": [{"role": "user", "content": plain_text(item)}],
        "completion": [{"role": "assistant", "content": item.target}],
        "images": images,
        "answer": item.target,
        **_for_rewards(item),
    }


def _qwen(item: Item, paths: list[Any]) -> Row:
    turns = {"human": f"{MARKER}\n" * len(paths) + plain_text(item), "gpt": item.target}
    conversations = [{"from": speaker, "value": text} for speaker, text in turns.items()]
    return {"id": item.id, "family": item.categories["family"], "image": paths, "conversations": conversations}


def _verl(item: Item, images: list[Any]) -> Row:
    return {
        "data_source": "spatial-tasks",
        "prompt": [{"role": "user", "content": MARKER * len(images) + plain_text(item)}],
        "images": images,
        "ability": item.categories["family"],
        "reward_model": {"style": "rule", "ground_truth": item.target},
        "extra_info": {"split": "train", "index": item.id, **_for_rewards(item)},
    }


FORMATS = {
    "items": Format(
        item_row,
        SCHEMA,
        "They are in the Item format. With `SPATIAL_TASKS_PATH` set to this folder, they are the task `generated`.",
    ),
    "trl": Format(
        _trl,
        schema_with_images(
            id=TEXT, family=TEXT, prompt=_TURNS, completion=_TURNS, images=IMAGES, answer=TEXT, **_FOR_REWARDS
        ),
        "They are chat messages for TRL's `SFTTrainer` and `GRPOTrainer`, with the columns that `trl_reward` reads. "
        "Give this folder to `datasets.load_dataset`.",
    ),
    "qwen": Format(
        _qwen,
        None,
        f"They are conversations for Qwen-VL's trainer. Its `annotation_path` is `{CONVERSATIONS}`, which is written "
        "last, and its `data_path` is this folder.",
    ),
    "verl": Format(
        _verl,
        schema_with_images(
            data_source=TEXT,
            prompt=_TURNS,
            images=IMAGES,
            ability=TEXT,
            reward_model=pa.struct({"style": TEXT, "ground_truth": TEXT}),
            extra_info=pa.struct({"split": TEXT, "index": TEXT, **_FOR_REWARDS}),
        ),
        "They are Parquet for verl, with what `verl_reward` reads. List the files in `data` as `data.train_files`.",
    ),
}
