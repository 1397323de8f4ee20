"""Where data is read from and written to."""

import re
import unicodedata
from pathlib import Path

from huggingface_hub.constants import HF_HOME
from platformdirs import user_state_dir

from spatial_tasks import environment

_PLAIN_PATH = re.compile(r"(?:\./)?(\w[\w.-]*(?:/\w[\w.-]*)*)", re.ASCII)


def cache_folder(benchmark: str) -> Path:
    root = environment.cache_root() or Path(HF_HOME, "spatial-tasks")
    return root / benchmark


def state_folder(name: str) -> Path:
    """Return the place for what could not be made again, and so does not belong in a cache."""
    root = environment.state_root() or Path(user_state_dir("spatial-tasks"))
    return root / name


def path_below(root: Path, path: str) -> str:
    """Return a `relative_path` from `root`, for a path that may be absolute."""
    if Path(path).is_absolute() and Path(path).is_relative_to(root.absolute()):
        return relative_path(Path(path).relative_to(root.absolute()).as_posix())
    return relative_path(path)


def relative_path(path: str) -> str:
    """Return a path from a row or an archive in normal form. Raise ValueError if it could leave its folder."""
    if plain := _PLAIN_PATH.fullmatch(path):  # As nearly all are, and there are tens of thousands.
        return plain[1]
    parts = [part for part in re.split(r"[/\\]", path) if part not in ("", ".")]
    if not parts or ".." in parts or "\0" in path or path.startswith(("/", "\\")) or ":" in parts[0]:
        raise ValueError(f"the path {path!r} does not stay inside the benchmark's folder")
    return unicodedata.normalize("NFC", "/".join(parts))
