"""The environment's variables. No other module reads them, and none writes them.

What a user may set of a task is read once, by `TaskOptions.from_environment`. The functions here describe the machine.
The host imports this module on every run, so it imports next to nothing.
"""

import os
from pathlib import Path

TASK_PATH = "SPATIAL_TASKS_PATH"

_YES = ("1", "ON", "YES", "TRUE")


def variable(name: str) -> str:
    """Return a variable's value, which is empty if it is not set."""
    return os.environ.get(name, "")


def variable_or_none(name: str) -> str | None:
    """Return a variable's value, where an empty one has to be told from none."""
    return os.environ.get(name)


def all_variables() -> dict[str, str]:
    return dict(os.environ)


def task_path() -> tuple[Path, ...]:
    """Return the files and folders that hold a user's own task files."""
    return tuple(Path(place).expanduser().absolute() for place in variable(TASK_PATH).split(os.pathsep) if place)


def cache_root() -> Path | None:
    """Return where the user wants downloads to go."""
    return _path("SPATIAL_TASKS_CACHE")


def state_root() -> Path | None:
    """Return where the user wants pins and paid replies to go."""
    return _path("SPATIAL_TASKS_STATE")


def offline_variable() -> str | None:
    """Return the name of the variable that forbids requests to the Hub, if one does."""
    for name in ("HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"):
        if variable(name).upper() in _YES:
            return name
    return None


def hub_mirror() -> str | None:
    """Return the address that stands in for the Hugging Face Hub's."""
    return variable("HF_ENDPOINT").rstrip("/") or None


def github_mirror() -> str | None:
    """Return the address that stands in for that of GitHub's raw files."""
    return variable("SPATIAL_TASKS_GITHUB").rstrip("/") or None


def certificate_bundle() -> Path | None:
    return _path("REQUESTS_CA_BUNDLE")


def openai_url() -> str | None:
    return variable("OPENAI_BASE_URL") or None


def openai_key() -> str | None:
    return variable("OPENAI_API_KEY") or None


def rank() -> int:
    """Return this process's number among those that a launcher has started."""
    return int(variable("RANK") or 0)


def world_size() -> int:
    """Return how many processes a launcher has started."""
    return int(variable("WORLD_SIZE") or 1)


def vlmeval_resizes_images() -> bool:
    return "VLMEVAL_MAX_IMAGE_SIZE" in os.environ or "VLMEVAL_MIN_IMAGE_EDGE" in os.environ


def _path(name: str) -> Path | None:
    value = variable(name)
    return Path(value).expanduser() if value else None
