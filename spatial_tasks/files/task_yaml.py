"""Read a task's YAML file without running what it names. The host does so on every start, so this imports little."""

from pathlib import Path
from typing import Any

import yaml


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """Leaves the host's `!function` references as text. PyYAML's own parser would slow every start."""


_Loader.add_constructor("!function", lambda loader, node: node.value)


def read_keys(file: Path) -> dict[str, Any]:
    return dict(yaml.load(file.read_bytes(), Loader=_Loader))
