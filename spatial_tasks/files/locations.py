"""Where data is read from and written to."""

import os
import re
import unicodedata
from pathlib import Path

from huggingface_hub.constants import HF_HOME
from platformdirs import user_state_dir

from spatial_tasks.errors import SpatialTasksError

_PLAIN_PATH = re.compile(r"(?:\./)?(\w[\w.-]*(?:/\w[\w.-]*)*)", re.ASCII)


def data_folder(benchmark: str) -> Path | None:
    """Return the user's own copy of a benchmark, if they have set a data root. It is never written to."""
    root = os.environ.get("SPATIAL_TASKS_DATA")
    if not root:
        return None
    path = Path(root).expanduser()
    if not path.is_dir():
        raise SpatialTasksError(
            f"SPATIAL_TASKS_DATA is {root}, which is not a folder. "
            f"Set it to the folder that holds {benchmark}/, or unset it to have the data fetched."
        )
    return path / benchmark


def cache_folder(benchmark: str) -> Path:
    if root := os.environ.get("SPATIAL_TASKS_CACHE"):
        return Path(root).expanduser() / benchmark
    return Path(HF_HOME) / "spatial-tasks" / benchmark


def state_folder(name: str) -> Path:
    """Return the place for what could not be made again, and so does not belong in a cache."""
    return Path(os.environ.get("SPATIAL_TASKS_STATE") or user_state_dir("spatial-tasks")).expanduser() / name


def own_copy_advice(benchmark: str, what: str) -> str:
    if folder := data_folder(benchmark):
        return f"put {what} in {folder}"
    return f"put {what} in ROOT/{benchmark}/ and set SPATIAL_TASKS_DATA=ROOT"


def relative_path(path: str) -> str:
    """Return a path from a row or an archive in normal form. Raise ValueError if it could leave its folder."""
    if plain := _PLAIN_PATH.fullmatch(path):  # As nearly all are, and there are tens of thousands.
        return plain[1]
    parts = [part for part in re.split(r"[/\\]", path) if part not in ("", ".")]
    if not parts or ".." in parts or "\0" in path or re.match(r"[/\\]|[A-Za-z]:", path) or ":" in parts[0]:
        raise ValueError(f"the path {path!r} does not stay inside the benchmark's folder")
    return unicodedata.normalize("NFC", "/".join(parts))
