"""Turn users' short task files into those that the host reads."""

import os
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from spatial_tasks.catalog.folder import yaml_folder
from spatial_tasks.catalog.own_tasks import add_places, is_short, own_tasks, short_files


def own_index(included: Sequence[str | os.PathLike[str]], named: Sequence[Path]) -> dict[str, dict[str, Any]]:
    """Index the tasks in SPATIAL_TASKS_PATH, and the short files in the `included` folders and among those `named`."""
    folders = (path for path in map(Path, included) if path.is_dir() and path.resolve() != yaml_folder())
    if found := [*(file for folder in folders for file in short_files(folder)), *filter(is_short, named)]:
        add_places(found)
    index = {}
    for name, task in own_tasks().items():
        config = {
            "task": name,
            "include": os.fspath(yaml_folder() / "_spatial_task.yaml"),
            "generation_kwargs": task.generation,
            "metadata": {"version": task.metadata["version"]},
        }
        path = Path(_folder().name, f"{name}.yaml")
        path.write_text(
            f"{yaml.safe_dump(config)}process_docs: !function spatial_tasks.hosts.lmms.documents.{name}\n"
            f"metric_list: !function spatial_tasks.hosts.lmms.metrics.{name}\n"
        )
        index[name] = {"type": "task", "yaml_path": os.fspath(path)}
    return index


@cache
def _folder() -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(prefix="spatial-tasks-")
