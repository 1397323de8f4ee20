"""A custom TSV, which any VLMEvalKit finds in its LMUData folder."""

import base64
import csv
import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path

from spatial_tasks.hosts.portable.rows import ExportedRow
from spatial_tasks.item import Item
from spatial_tasks.logs.portable import ENDING, index_of
from spatial_tasks.tasks import Task

_NO_IMAGES = f"[{' ' * 64}]"  # The host takes a cell of up to 64 characters for another row's index.


def command(task: Task, folder: str) -> str:
    settings = task.spec.generation
    return (
        f"LMUData={shlex.quote(folder)} PRED_FORMAT=tsv python run.py --data {task.spec.name}{ENDING} --model MODEL "
        f"--mode infer --work-dir runs    # with temperature {settings.get('temperature', 0)} "
        f"and up to {settings.get('max_new_tokens')} new tokens"
    )


def write(task: Task, requests: Sequence[Item], rows: Iterable[ExportedRow], folder: Path) -> None:
    """Write no columns of options, for which the host would add words of its own to the prompt."""
    columns = ["index", "question", "answer", "portable", "image_path"]
    if task.media_paths(requests):
        columns.append("image")
    first_with: dict[str, str] = {}
    with (folder / f"{task.spec.name}{ENDING}.tsv").open("w", encoding="utf-8", newline="") as file:
        table = csv.DictWriter(file, columns, extrasaction="ignore", delimiter="\t", quoting=csv.QUOTE_ALL)
        table.writeheader()
        for row in rows:
            exported, images = row.exported, row.images
            sealed = exported.sealed()
            index = index_of(sealed)
            # The host encodes each image again, in the format of its name, and only a PNG keeps the pixels.
            paths = str([f"{Path(image.name).stem}.png" for image in images])
            if not images:
                cell = _NO_IMAGES
            elif paths in first_with:
                cell = first_with[paths]
            else:
                first_with[paths] = index
                cell = str([base64.b64encode(image.data).decode() for image in images])
            texts = {"index": index, "question": exported.prompt, "answer": exported.item.target}
            table.writerow(texts | {"portable": sealed, "image_path": paths, "image": cell})
