"""What makes two requests the same: the weights, the words, the pixels and the settings."""

import hashlib
import inspect
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from spatial_tasks.item import Item, MediaPath
from spatial_tasks.run_key import rule_of, sorted_into_parts
from spatial_tasks.tasks import Task


class RunKey(NamedTuple):
    """All that bears on a run's replies besides the requests themselves. Nothing operational is in it."""

    weights: Any
    """The files of local weights, or the address of an endpoint and what it says that it serves."""
    protocol: Any
    """The wrapper, with its code and its arguments."""
    sampling: Any
    """The generation settings and the seed."""


def arguments_in(kind: Literal["address", "protocol"], arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Return those of a model's arguments that say where it is, or those that can change its replies."""
    if kind == "address":
        return {name: value for name, value in arguments.items() if rule_of(name).is_address}
    return sorted_into_parts(arguments).settings()


def source_digest(wrapper: type) -> str:
    with suppress(OSError, TypeError):
        return hashlib.sha256(Path(inspect.getfile(wrapper)).read_bytes()).hexdigest()
    return wrapper.__module__


def words_digest(task: Task, item: Item) -> str:
    """Hash a request's texts, and the places of its images among them."""
    parts = [None if isinstance(part, MediaPath) else part for part in task.prompt(item).parts]
    return digest([task.added_text("system_prompt"), parts])


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]
