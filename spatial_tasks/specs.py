"""Task definitions, read from the same YAML files that the host reads."""

import difflib
from functools import cache
from pathlib import Path
from typing import Any, Literal

import yaml
from pydantic import BaseModel, ConfigDict

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.yaml_folder import yaml_folder


class TaskSpec(BaseModel):
    """A task's name and its `metadata`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    version: int
    benchmark: str
    """The module in `spatial_tasks.benchmarks`."""
    subset: str
    rows: int
    """How many questions the authors' files give."""
    condition: Literal["blind"] | None = None


class _Loader(yaml.SafeLoader):
    """Leaves the host's `!function` references as text."""


_Loader.add_constructor("!function", lambda loader, node: node.value)


@cache
def _files() -> dict[str, Path]:
    return {path.stem: path for path in sorted(yaml_folder().glob("*/[!_]*.yaml"))}


def task_names() -> list[str]:
    return list(_files())


@cache
def get_spec(name: str) -> TaskSpec:
    if name not in _files():
        close = difflib.get_close_matches(name, _files(), n=3)
        advice = f"Did you mean {' or '.join(close)}?" if close else f"Use one of: {', '.join(_files())}."
        raise SpatialTasksError(f"There is no task named {name!r}. {advice}")
    return TaskSpec(name=name, **_metadata(_files()[name]))


def _metadata(path: Path) -> dict[str, Any]:
    """Unlike the host, merge `metadata` key by key with that of the included file."""
    config = yaml.load(path.read_text(encoding="utf-8"), Loader=_Loader)
    inherited = _metadata(path.parent / config["include"]) if "include" in config else {}
    return inherited | dict(config.get("metadata", {}))
