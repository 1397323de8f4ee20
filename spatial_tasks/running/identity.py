"""What makes two requests the same: the weights, the words, the pixels and the settings."""

import hashlib
import inspect
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from spatial_tasks.item import Item, MediaPath
from spatial_tasks.secrets import is_secret_name
from spatial_tasks.tasks import Task

Part = Literal["address", "operational", "protocol"]

_PARTS: dict[Part, re.Pattern[str]] = {
    "address": re.compile(r"(?:\w+_)?(?:url|endpoint|host|port|headers)|api_(?:base|type|version)|azure_openai"),
    "operational": re.compile(
        r"(?:\w+_)?(?:timeout|retries|workers|threads|concurrency|proxy)|retry|wait"
        r"|num_(?:concurrent|cpus|processes|gpus)|nproc|adaptive_\w+|retry_\w+|prefix_\w+|httpx_\w+|batch_size"
        r"|device(?:_map)?|gpu\w*|\w+_parallel(?:_size)?|tp|max_num_(?:seqs|batched_tokens)|swap_space|enforce_eager"
        r"|\w*(?:cache|tmp|temp|work|log|output|download|offload|persistent)_(?:dir|folder|path)|use_cache"
        r"|continual_mode|trust_remote_code|local_files_only|low_cpu_mem_usage|disable_log_\w+|verbose"
    ),
}


class RunKey(NamedTuple):
    """All that bears on a run's replies besides the requests themselves. Nothing operational is in it."""

    weights: Any
    """The files of local weights, or the address of an endpoint and what it says that it serves."""
    protocol: Any
    """The wrapper, with its code and its arguments."""
    sampling: Any
    """The generation settings and the seed."""


def part_of(argument: str) -> Part:
    """Say what one of a model's arguments decides: where it is, only how it is run, or what it replies."""
    for part, names in _PARTS.items():
        if names.fullmatch(argument):
            return part
    return "operational" if is_secret_name(argument) else "protocol"


def arguments_in(part: Part, arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if part_of(name) == part}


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
