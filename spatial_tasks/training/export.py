"""Write a task as a Parquet data set in our Item format, ready for the Hub."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import yaml
from tqdm import tqdm

from spatial_tasks.benchmarks.description.host_rows import UNKNOWN_KIND
from spatial_tasks.data.terms import TERMS
from spatial_tasks.errors import SpatialTasksError, some, warn
from spatial_tasks.files.outputs import new_folder
from spatial_tasks.item import MARKER, Item
from spatial_tasks.tasks import Task
from spatial_tasks.training.schemas import IMAGES, TEXT, schema_with_images

_GROUP_BYTES, _FILE_BYTES = 32 << 20, 500 << 20

SCHEMA = schema_with_images(
    **dict.fromkeys(("id", "question", "kind", "unit", "gold", "grading", "cluster", "prompt"), TEXT),
    options=pa.list_(pa.struct({"label": TEXT, "text": TEXT})),
    categories=pa.list_(pa.struct({"breakdown": TEXT, "category": TEXT})),
    n_images=pa.int32(),
    images=IMAGES,
)


def export(task: Task, folder: Path) -> dict[str, Any]:
    """Write the task to a new folder, which appears whole or not at all."""
    requests = task.requests_to_export()
    if ungraded := [item.id for item in requests if UNKNOWN_KIND in item.raw]:
        raise SpatialTasksError(
            f"Only lmms-eval's own code can grade the questions {some(ungraded)} of {task.spec.name}, and an export "
            f"does not hold that. Export a part, or list the other questions in {task.options.name_of('items')}."
        )
    name = f"{task.spec.name}_export"
    with new_folder(folder) as partial:
        task.prepare_media(task.media_paths(requests))
        (partial / "data").mkdir()
        for number, groups in groupby(_row_groups(task, requests), key=lambda group: group[0]):
            with pq.ParquetWriter(partial / f"data/test-{number:05}.parquet", SCHEMA) as writer:
                for _, rows in groups:
                    writer.write_table(pa.Table.from_pylist(rows, SCHEMA))
        short = {"task": name, "items": ".", "rows": len(requests), "generation_kwargs": task.spec.generation}
        if weighting := task.origin.weighting:
            short["weighting"] = list(weighting)
        (partial / f"{name}.yaml").write_text(yaml.safe_dump(short, sort_keys=False))
        (partial / "README.md").write_text(_card(task, len(requests), name), encoding="utf-8")
    warn(TERMS)
    size = sum(file.stat().st_size for file in folder.rglob("*.parquet"))
    return {"task": task.spec.name, "rows": len(requests), "bytes": size, "folder": str(folder), "new_task": name}


def _row_groups(task: Task, requests: list[Item]) -> Iterator[tuple[int, list[dict[str, Any]]]]:
    """Yield the rows in groups, each with the number of its file."""
    rows: list[dict[str, Any]] = []
    written = held = 0
    for count, item in enumerate(tqdm(requests, "Exporting", unit="question", delay=1), start=1):
        row = _row(task, item)
        rows.append(row)
        held += sum(len(image["bytes"]) for image in row["images"])
        if held >= _GROUP_BYTES or count == len(requests):
            yield written // _FILE_BYTES, rows
            rows, written, held = [], written + held, 0


def _row(task: Task, item: Item) -> dict[str, Any]:
    prompt, images = "", []
    for part in task.stored_parts(item):
        if isinstance(part, str):
            prompt += part
        else:
            prompt += MARKER
            images.append({"bytes": part.plain_bytes(), "path": None})
    return item_row(item, images, prompt)


def item_row(item: Item, images: list[Any], prompt: str | None = None) -> dict[str, Any]:
    """Return a question as a row of `SCHEMA`. With no `prompt`, it is asked in our own wording."""
    options = item.options
    if options and str(item.gold) not in options:  # As in a few of the authors' rows.
        options = options | {str(item.gold): ""}
    return {
        **{name: getattr(item, name) for name in ("question", "kind", "unit", "grading", "cluster")},
        "id": item.id if item.rotations == 1 else f"{item.id}/{item.rotation}",
        "gold": item.gold if isinstance(item.gold, str) else repr(item.gold),
        "prompt": prompt,
        "options": options and [{"label": label, "text": text} for label, text in options.items()],
        "categories": [{"breakdown": name, "category": category} for name, category in item.categories.items()],
        "n_images": len(images),
        "images": images,
    }


def _card(task: Task, rows: int, name: str) -> str:
    source = task.benchmark.hub_dataset
    files = [{"split": "test", "path": "data/test-*.parquet"}]
    # `datasets` caches a folder by its name and its `configs`, and without this would load an earlier export.
    description = f"{rows} rows of {task.spec.name} {task.spec.version}, {task.origin.data_revision}"
    header = {
        "pretty_name": task.spec.name,
        "task_categories": ["visual-question-answering"],
        "tags": ["spatial-tasks"],
        **({"source_datasets": [source]} if source else {}),
        "configs": [{"config_name": "default", "description": description, "data_files": files}],
    }
    credit = f" They are the work of the authors of `{source}`." if source else ""
    return (
        f"---\n{yaml.safe_dump(header, sort_keys=False)}---\n\n# {task.spec.name}\n\n"
        f"{rows:,} questions in the Item format of spatial-tasks, from version {task.spec.version} of the task and the "
        f"data `{task.origin.data_revision}`.{credit}\n\n**{TERMS}**\n\n"
        f"To run them, set `SPATIAL_TASKS_PATH` to this folder and ask either host for the task `{name}`.\n"
    )
