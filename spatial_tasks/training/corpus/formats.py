"""The forms in which a corpus is written: our Item format, and those that three trainers read."""

import base64
import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from spatial_tasks.files.text import Row
from spatial_tasks.generate.world import frame_times
from spatial_tasks.item import MARKER, Item
from spatial_tasks.training.corpus.encoding import Encoded
from spatial_tasks.training.corpus.examples import Example
from spatial_tasks.training.corpus.lengths import Lengths
from spatial_tasks.training.corpus.parts import TRAIN, VALIDATION, CorpusPart
from spatial_tasks.training.export import SCHEMA, item_row
from spatial_tasks.training.schemas import IMAGES, TEXT, schema_with_images

CONVERSATIONS = {TRAIN: "conversations.jsonl", VALIDATION: "conversations-validation.jsonl"}
TASKS = {TRAIN: "generated", VALIDATION: "generated_validation"}
_VIDEO_MARKER = "<video>"
_ROWS_AT_A_TIME = 46
_ROOM_TO_THINK = 512
_TURNS = pa.list_(pa.struct({"role": TEXT, "content": TEXT}))
_FOR_REWARDS = {"question": TEXT, "options": pa.list_(TEXT), "unit": TEXT, "grading": TEXT}

Columns = dict[str, pa.DataType]


class Format(ABC):
    suffix = "parquet"
    pairs_frames = False
    """Whether its trainer gives the model a video as such, and not as so many images."""
    usage: str
    validation_usage: str

    @abstractmethod
    def row(self, example: Example, media: Sequence[Encoded], part: CorpusPart) -> Row: ...

    @abstractmethod
    def write(self, file: IO[bytes], rows: Iterator[Row], part: CorpusPart) -> None: ...

    @abstractmethod
    def settings(self, lengths: Lengths, frames: int | None) -> str:
        """Return a card's advice, with which a trainer cuts off no text and drops no frame."""

    def has_side_files(self, part: CorpusPart) -> bool:
        """Tell whether the images and videos are files beside the rows."""
        return False

    def side_files(self, file: Path) -> set[str]:
        """Return the paths of those that a part's file names."""
        return set()


class _Parquet(Format):
    @abstractmethod
    def columns(self, part: CorpusPart) -> Columns: ...

    def write(self, file: IO[bytes], rows: Iterator[Row], part: CorpusPart) -> None:
        schema = schema_with_images(**self.columns(part))
        # A dictionary that holds a whole group stores each image once, however many of its rows show it.
        with pq.ParquetWriter(file, schema, dictionary_pagesize_limit=64 << 20) as writer:
            while group := list(islice(rows, _ROWS_AT_A_TIME)):
                writer.write_table(pa.Table.from_pylist(group, schema))


class _ForOurTasks(_Parquet):
    usage = "They are in the Item format. With `SPATIAL_TASKS_PATH` set to this folder, they are the task `generated`."
    validation_usage = f"It is the task `{TASKS[VALIDATION]}`."

    def columns(self, part: CorpusPart) -> Columns:
        paths = {"media": pa.list_(TEXT)} if part.frames else {}
        return {field.name: field.type for field in SCHEMA} | paths | _extra_columns(part)

    def row(self, example: Example, media: Sequence[Encoded], part: CorpusPart) -> Row:
        item = example.item.model_copy(update={"question": example.opening + example.item.question})
        paths = {"media": [one.path for one in media]} if part.frames else {}
        return item_row(item, _images(media)) | paths | _extras(example, media, part)

    def settings(self, lengths: Lengths, frames: int | None) -> str:
        advice = f"A model needs room for {lengths.row_tokens:,} tokens."
        return (
            f"{advice} The task shows all {frames} frames, so leave `SPATIAL_TASKS_FRAMES` unset." if frames else advice
        )

    def has_side_files(self, part: CorpusPart) -> bool:
        return bool(part.frames)

    def side_files(self, file: Path) -> set[str]:
        return {path for paths in pq.read_table(file, columns=["media"])["media"].to_pylist() for path in paths}


class _ForTrl(_Parquet):
    """TRL itself puts the images before a prompt that is plain text. It has no input for video."""

    usage = (
        "They are chat messages for TRL's `SFTTrainer` and `GRPOTrainer`, with the columns that `trl_reward` reads. "
        "Give this folder to `datasets.load_dataset`."
    )
    validation_usage = "Give it to the trainer as `eval_dataset`."

    def columns(self, part: CorpusPart) -> Columns:
        columns = {"id": TEXT, "family": TEXT, "prompt": _TURNS, "completion": _TURNS, "images": IMAGES, "answer": TEXT}
        return columns | _FOR_REWARDS | _extra_columns(part)

    def row(self, example: Example, media: Sequence[Encoded], part: CorpusPart) -> Row:
        return {
            "id": example.id,
            "family": example.family,
            "prompt": [{"role": "user", "content": example.prompt}],
            "completion": [{"role": "assistant", "content": target_of(example, part)}],
            "images": _images(media),
            "answer": example.answer,
            **_for_rewards(example.item),
            **_extras(example, media, part),
        }

    def settings(self, lengths: Lengths, frames: int | None) -> str:
        code = (
            f"SFTConfig(max_length={lengths.row_tokens})  # Or None, which suits any model.\n"
            f"GRPOConfig(max_completion_length={max(_ROOM_TO_THINK, lengths.answer_tokens)})"
        )
        video = f"\n\nTRL has no input for video, so `images` holds the {frames} frames in order, and it drops none."
        return f"```python\n{code}\n```{video if frames else ''}"


class _ForQwen(Format):
    suffix = "jsonl"
    pairs_frames = True
    usage = (
        f"They are conversations for Qwen-VL's trainer. Its `annotation_path` is `{CONVERSATIONS[TRAIN]}`, which is "
        "written last, and its `data_path` is this folder."
    )
    validation_usage = f"Its `annotation_path` is `{CONVERSATIONS[VALIDATION]}`."

    def row(self, example: Example, media: Sequence[Encoded], part: CorpusPart) -> Row:
        markers = "".join(f"{_marker(one)}\n" for one in media)
        turns = {"human": markers + example.prompt, "gpt": target_of(example, part)}
        paths = {
            "image": [one.path for one in media if not one.frames],
            "video": [one.path for one in media if one.frames],
        }
        return {
            "id": example.id,
            "family": example.family,
            **{key: own for key, own in paths.items() if own},
            "conversations": [{"from": speaker, "value": text} for speaker, text in turns.items()],
            **_extras(example, media, part),
        }

    def write(self, file: IO[bytes], rows: Iterator[Row], part: CorpusPart) -> None:
        file.writelines(f"{json.dumps(row)}\n".encode() for row in rows)

    def settings(self, lengths: Lengths, frames: int | None) -> str:
        flags = [f"--model_max_length {lengths.row_tokens}", f"--max_pixels {lengths.pixels}"]
        if frames:
            flags += [
                f"--video_fps {_rate(frames):.6g}",
                f"--video_min_frames {frames}",
                f"--video_max_frames {frames}",
            ]
            # Qwen3-VL takes the limit to be for all of the frames together.
            flags += [f"--video_min_pixels {128 * 28 * 28}", f"--video_max_pixels {frames * lengths.pixels}"]
        return f"```sh\n{' '.join(flags)}\n```"

    def has_side_files(self, part: CorpusPart) -> bool:
        return True

    def side_files(self, file: Path) -> set[str]:
        rows = map(json.loads, file.read_bytes().splitlines())
        return {path for row in rows for key in ("image", "video") for path in row.get(key, ())}


class _ForVerl(_Parquet):
    """verl would look for a video's file from its working directory, so a row holds the frames themselves."""

    pairs_frames = True
    usage = "They are Parquet for verl, with what `verl_reward` reads. List the files in `data` as `data.train_files`."
    validation_usage = f"List the files in `{VALIDATION}` as `data.val_files`."

    def columns(self, part: CorpusPart) -> Columns:
        videos = pa.list_(pa.struct({"video": pa.list_(TEXT), "sample_fps": pa.float64()}))
        return {
            "data_source": TEXT,
            "prompt": _TURNS,
            "images": IMAGES,
            **({"videos": videos} if part.frames else {}),
            "ability": TEXT,
            "reward_model": pa.struct({"style": TEXT, "ground_truth": TEXT}),
            "extra_info": pa.struct({"split": TEXT, "index": TEXT, **_FOR_REWARDS, **_extra_columns(part)}),
        }

    def row(self, example: Example, media: Sequence[Encoded], part: CorpusPart) -> Row:
        videos = [
            {"video": [_data_address(jpeg) for jpeg in one.jpegs], "sample_fps": _rate(one.frames)}
            for one in media
            if one.frames
        ]
        details = _for_rewards(example.item) | _extras(example, media, part)
        return {
            "data_source": "spatial-tasks",
            "prompt": [{"role": "user", "content": "".join(map(_marker, media)) + example.prompt}],
            "images": _images([one for one in media if not one.frames]),
            **({"videos": videos} if part.frames else {}),
            "ability": example.family,
            "reward_model": {"style": "rule", "ground_truth": example.answer},
            "extra_info": {"split": part.split, "index": example.id, **details},
        }

    def settings(self, lengths: Lengths, frames: int | None) -> str:
        response = max(_ROOM_TO_THINK, lengths.answer_tokens)
        code = f"data.max_prompt_length={lengths.prompt_tokens} data.max_response_length={response}"
        video = f"\n\n`videos` lists the {frames} frames in order, and verl drops none of such a list."
        return f"```sh\n{code}\n```{video if frames else ''}"


FORMATS: dict[str, Format] = {"items": _ForOurTasks(), "trl": _ForTrl(), "qwen": _ForQwen(), "verl": _ForVerl()}


def target_of(example: Example, part: CorpusPart) -> str:
    """Return the reply that a model is to learn."""
    return example.reasoned_answer if part.reasoning else example.answer


def _extra_columns(part: CorpusPart) -> Columns:
    """Return the fields that options add to every format, and that no model is shown."""
    chosen = {"pair": part.twins, "reasoning": part.reasoning, "cluster": part.geometry, "geometry": part.geometry}
    return {name: TEXT for name, is_chosen in chosen.items() if is_chosen}


def _extras(example: Example, media: Sequence[Encoded], part: CorpusPart) -> Row:
    values = {
        "pair": example.pair,
        "reasoning": part.reasoning and example.reasoning,
        "cluster": example.item.cluster,
        "geometry": json.dumps([one.views for one in media], separators=(",", ":")),
    }
    return {name: values[name] for name in _extra_columns(part)}


def _for_rewards(item: Item) -> Row:
    options = item.options and list(item.options.values())
    return {"question": item.question, "options": options, "unit": item.unit, "grading": item.grading}


def _images(media: Sequence[Encoded]) -> list[Row]:
    """Return the images and frames that a row holds, as `datasets` stores them."""
    return [{"bytes": jpeg, "path": None} for one in media for jpeg in one.jpegs]


def _marker(one: Encoded) -> str:
    return _VIDEO_MARKER if one.frames else MARKER


def _data_address(jpeg: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"


def _rate(frames: int) -> float:
    """Return how many frames a second a video has."""
    return 1 / frame_times(frames)[0]
