"""What makes two requests the same: the weights, the words, the pixels and the settings."""

import hashlib
import inspect
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from spatial_tasks.item import Item, MediaPath
from spatial_tasks.run_key import RunKey, rule_of, sorted_into_parts
from spatial_tasks.tasks import Task


def reuse_key(
    arguments: Mapping[str, Any],
    *,
    weights: Mapping[str, Any],
    protocol: Mapping[str, Any],
    sampling: Mapping[str, Any],
) -> RunKey:
    """Return all that bears on replies besides the requests: a model's arguments, and what else is known of each part.

    Nothing operational is in it but the address, which may be all that tells one server's weights from another's.
    """
    given = sorted_into_parts(arguments)
    address = {name: value for name, value in arguments.items() if rule_of(name).is_address}
    return RunKey(
        weights={**weights, "arguments": given.weights, "address": address},
        protocol={**protocol, "arguments": given.protocol},
        sampling={**sampling, "arguments": given.sampling},
    )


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
