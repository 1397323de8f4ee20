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

from spatial_tasks.files.storage import replacing, write_whole
from spatial_tasks.files.text import Row
from spatial_tasks.generate.drawing import Drawing
from spatial_tasks.generate.sources.photos import NOTES
from spatial_tasks.generate.stream import GeneratedQuestion
from spatial_tasks.item import MARKER, Item
from spatial_tasks.training.corpus.examples import Example
from spatial_tasks.training.corpus.plan import CorpusPart
from spatial_tasks.training.export import SCHEMA, item_row
from spatial_tasks.training.schemas import IMAGES, TEXT, schema_with_images

CONVERSATIONS = "conversations.jsonl"
_ROWS_AT_A_TIME = 46
_TURNS = pa.list_(pa.struct({"role": TEXT, "content": TEXT}))
_FOR_REWARDS = {"question": TEXT, "options": pa.list_(TEXT), "unit": TEXT, "grading": TEXT}


@dataclass(frozen=True)
class Format:
    row: Callable[[Example, list[Any], CorpusPart], Row]
    """Takes a question and its images, which are in the form of `datasets` for Parquet and are paths for JSON."""
    schema: Callable[[CorpusPart], pa.Schema] | None
    """None for JSON Lines."""
    usage: str

    def file(self, folder: Path, part: int) -> Path:
        return folder / "data" / f"train-{part:05}.{'parquet' if self.schema else 'jsonl'}"

    def write(self, folder: Path, part: CorpusPart, examples: Iterable[Example]) -> None:
        """Write a part's file, which appears whole or not at all."""
        with replacing(self.file(folder, part.number)) as file:
            if not self.schema:
                # The images wait among our own notes, so that a false start leaves none in the folder.
                waiting = folder / NOTES / f"pictures-{part.number:05}"
                lines = (json.dumps(self.row(one, _saved(one.made, waiting), part)) for one in examples)
                file.writelines(f"{line}\n".encode() for line in lines)
                _move_into(folder / "images", waiting)
                return
            rows, schema = self._with_images(examples, part), self.schema(part)
            # A dictionary that holds a whole group stores each image once, however many of its rows show it.
            with pq.ParquetWriter(file, schema, dictionary_pagesize_limit=64 << 20) as writer:
                while group := list(islice(rows, _ROWS_AT_A_TIME)):
                    writer.write_table(pa.Table.from_pylist(group, schema))

    def _with_images(self, examples: Iterable[Example], part: CorpusPart) -> Iterator[Row]:
        drawings: dict[str, Drawing] = {}

        @lru_cache(maxsize=32)  # Questions that follow each other often show the same views.
        def encoded(path: str) -> bytes:
            return drawings[path].jpeg()

        for example in examples:
            drawings = example.made.drawings
            yield self.row(example, [{"bytes": encoded(path), "path": None} for path in example.item.media], part)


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


def _extra_columns(part: CorpusPart) -> dict[str, pa.DataType]:
    """Return the fields that options add to every format. Each is the attribute of an Example that has its name."""
    chosen = {"pair": part.twins, "reasoning": part.reasoning}
    return {name: TEXT for name, is_chosen in chosen.items() if is_chosen}


def _extras(example: Example, part: CorpusPart) -> Row:
    if part.reasoning:
        example.check_steps()
    return {name: getattr(example, name) for name in _extra_columns(part)}


def _target(example: Example, part: CorpusPart) -> str:
    return example.reasoned_answer if part.reasoning else example.answer


def _items(example: Example, images: list[Any], part: CorpusPart) -> Row:
    return item_row(example.item, images) | _extras(example, part)


def _items_schema(part: CorpusPart) -> pa.Schema:
    return schema_with_images(**{field.name: field.type for field in SCHEMA} | _extra_columns(part))


def _trl(example: Example, images: list[Any], part: CorpusPart) -> Row:
    """TRL itself puts the images before a prompt that is plain text."""
    return {
        "id": example.id,
        "family": example.family,
        "prompt": [{"role": "user", "content": example.prompt}],
        "completion": [{"role": "assistant", "content": _target(example, part)}],
        "images": images,
        "answer": example.answer,
        **_for_rewards(example.item),
        **_extras(example, part),
    }


def _trl_schema(part: CorpusPart) -> pa.Schema:
    columns = {"id": TEXT, "family": TEXT, "prompt": _TURNS, "completion": _TURNS, "images": IMAGES, "answer": TEXT}
    return schema_with_images(**columns, **_FOR_REWARDS, **_extra_columns(part))


def _qwen(example: Example, paths: list[Any], part: CorpusPart) -> Row:
    turns = {"human": f"{MARKER}\n" * len(paths) + example.prompt, "gpt": _target(example, part)}
    conversations = [{"from": speaker, "value": text} for speaker, text in turns.items()]
    row = {"id": example.id, "family": example.family, "image": paths, "conversations": conversations}
    return row | _extras(example, part)


def _verl(example: Example, images: list[Any], part: CorpusPart) -> Row:
    return {
        "data_source": "spatial-tasks",
        "prompt": [{"role": "user", "content": MARKER * len(images) + example.prompt}],
        "images": images,
        "ability": example.family,
        "reward_model": {"style": "rule", "ground_truth": example.answer},
        "extra_info": {"split": "train", "index": example.id, **_for_rewards(example.item), **_extras(example, part)},
    }


def _verl_schema(part: CorpusPart) -> pa.Schema:
    return schema_with_images(
        data_source=TEXT,
        prompt=_TURNS,
        images=IMAGES,
        ability=TEXT,
        reward_model=pa.struct({"style": TEXT, "ground_truth": TEXT}),
        extra_info=pa.struct({"split": TEXT, "index": TEXT, **_FOR_REWARDS, **_extra_columns(part)}),
    )


FORMATS = {
    "items": Format(
        _items,
        _items_schema,
        "They are in the Item format. With `SPATIAL_TASKS_PATH` set to this folder, they are the task `generated`.",
    ),
    "trl": Format(
        _trl,
        _trl_schema,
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
        _verl_schema,
        "They are Parquet for verl, with what `verl_reward` reads. List the files in `data` as `data.train_files`.",
    ),
}
