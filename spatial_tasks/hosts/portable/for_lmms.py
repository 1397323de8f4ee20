"""A folder for --include_path, in any lmms-eval from 0.2 on."""

import json
import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path

import yaml

from spatial_tasks.hosts.portable.rows import ExportedRow, has_text_before_images
from spatial_tasks.item import Item
from spatial_tasks.logs.portable import ENDING, end_mark
from spatial_tasks.tasks import Task

_CONFIG = """\
dataset_path: json
dataset_kwargs:
  data_files:
    test: !function utils.QUESTIONS
test_split: test
output_type: generate_until
num_fewshot: 0
doc_to_text: !function utils.doc_to_text
doc_to_visual: !function utils.doc_to_visual
doc_to_target: !function utils.doc_to_target
process_results: !function utils.process_results
metric_list:
  - metric: images_opened
    aggregation: !function utils.share_opened
    higher_is_better: true
"""
_INTERLEAVED = """\
# This is doc_to_messages, in those releases that have it. The older ones would refuse the key.
? !function utils.MESSAGES_KEY
: !function utils.MESSAGES_VALUE
"""


def command(task: Task, folder: str) -> str:
    return (
        f"python -m lmms_eval --include_path {shlex.quote(folder)} --tasks {task.spec.name}{ENDING} --model MODEL "
        "--log_samples --output_path runs"
    )


def write(task: Task, requests: Sequence[Item], rows: Iterable[ExportedRow], folder: Path) -> None:
    (folder / "images").mkdir()
    with (folder / "questions.jsonl").open("w", encoding="utf-8") as questions:
        for row in rows:
            for image in row.images:
                if not (file := folder / "images" / image.name).exists():
                    file.write_bytes(image.data)
            parts = [{"text": part} if isinstance(part, str) else {"file": part.name} for part in row.parts]
            fields = {"parts": json.dumps(parts), "target": row.exported.item.target, "portable": row.exported.sealed()}
            questions.write(json.dumps(fields) + "\n")
    (folder / "utils.py").write_bytes(Path(__file__).with_name("lmms_utils.py").read_bytes())
    name, settings = task.spec.name + ENDING, task.spec.generation
    # Many wrappers look a whole batch up in its first request's task, and batch tasks whose settings are equal.
    settings = settings | {"until": [*settings.get("until", ()), end_mark(name)]}
    plain = {"task": name, "generation_kwargs": settings, "metadata": {"version": task.spec.version}}
    config = yaml.safe_dump(plain, sort_keys=False) + _CONFIG
    if has_text_before_images(task, requests):
        config += _INTERLEAVED
    (folder / f"{name}.yaml").write_text(config, encoding="utf-8")
