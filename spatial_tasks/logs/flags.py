"""What a Record keeps of the host's command, so that the run can be repeated. None stands for a private value."""

import json
import re
from collections.abc import Container, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from spatial_tasks.run_key import MODEL_ARGUMENTS, rule_of
from spatial_tasks.secrets import is_secret_name

LOCAL_PATH = re.compile(r"[/~]|\.\.?/|[A-Za-z]:[\\/]|.*/.*/")
_NAME_A_MODEL = (*MODEL_ARGUMENTS, "model_path", "--model")


def kept_arguments(arguments: Mapping[str, Any], harmless: Mapping[str, Any]) -> dict[str, Any]:
    """Return the arguments without those that only say how fast to run. `harmless` has the values known to be so."""
    kept = {}
    for name, value in arguments.items():
        rule = rule_of(name)
        is_needed = rule.part != "operational" or rule.is_address or is_secret_name(name) or name == "trust_remote_code"
        if is_needed and value not in (None, "", [], {}):
            kept[name] = harmless[name] if name in harmless else _unless_private(name, value)
    return kept


def _unless_private(name: str, value: Any) -> Any:
    if isinstance(value, bool):
        return value
    if rule_of(name).part == "operational":
        return None
    if name == "class" or (name in _NAME_A_MODEL and not _is_a_path(str(value))):
        return value
    return value if has_no_text(value) else None


def has_no_text(value: Any) -> bool:
    """Tell whether a value holds only numbers and switches, also within JSON."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            return not isinstance(parsed := json.loads(value), str) and has_no_text(parsed)
        return False
    if isinstance(value, dict):
        return not any(map(is_secret_name, map(str, value))) and has_no_text(list(value.values()))
    if isinstance(value, list):
        return all(not isinstance(one, str) and has_no_text(one) for one in value)
    return value is None or isinstance(value, bool | int | float)


def _is_a_path(value: str) -> bool:
    with suppress(OSError, ValueError):
        return bool(LOCAL_PATH.match(value)) or Path(value).exists()
    return True


def with_only_these_models(flags: Mapping[str, Any], names: Container[str | None]) -> dict[str, Any]:
    """Make private the name of any other model, as of one that is published under a new name."""
    found = dict(flags)
    for name, value in flags.items():
        if isinstance(value, dict):
            found[name] = with_only_these_models(value, names)
        elif name in _NAME_A_MODEL and value not in names:
            found[name] = None
    return found
