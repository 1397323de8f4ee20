"""A task's generation settings, with the user's changes."""

from collections.abc import Mapping
from typing import Any

from spatial_tasks.errors import SpatialTasksError


def is_sampled(settings: Mapping[str, Any]) -> bool:
    return bool(settings.get("temperature") or settings.get("do_sample"))


def merged_settings(defaults: Mapping[str, Any], asked: Mapping[str, Any]) -> dict[str, Any]:
    """Lay what the user asked for over a task's settings, and make `do_sample` and the temperature agree.

    Some models sample if the one is set, and others if the other is.
    """
    settings = {**defaults, **asked}
    if asked.get("do_sample") is False:
        settings["temperature"] = 0
    elif asked.get("do_sample") and "temperature" not in asked:
        settings["temperature"] = settings.get("temperature") or 1.0
    settings["do_sample"] = bool(settings.get("temperature"))
    return settings


def check_token_limit(asked: Mapping[str, Any], argument: str) -> None:
    limit = asked.get("max_new_tokens", 1)
    if not isinstance(limit, int) or limit < 1:
        raise SpatialTasksError(f"{argument} has max_new_tokens={limit}. Give a whole number from 1.")
