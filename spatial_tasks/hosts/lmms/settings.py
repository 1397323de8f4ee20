"""`generation_kwargs` for a task whose condition changes them: `!function spatial_tasks.hosts.lmms.settings.TASK`."""

from typing import Any

from spatial_tasks.catalog.specs import generation_settings


def __getattr__(name: str) -> dict[str, Any]:
    if name.startswith("_"):
        raise AttributeError(name)
    return generation_settings(name)
