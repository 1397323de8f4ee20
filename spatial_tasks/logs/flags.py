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
_NAME = re.compile(r"[A-Za-z_][\w-]*", re.ASCII)
_LARGEST_NUMBER = 1e8


def kept_arguments(arguments: Mapping[str, Any], harmless: Mapping[str, Any]) -> dict[str, Any]:
    """Return the arguments without those that only say how fast to run. `harmless` has the values known to be so."""
    kept = {}
    for name, value in arguments.items():
        rule = rule_of(name)
        is_needed = rule.part != "operational" or rule.is_address or is_secret_name(name) or name == "trust_remote_code"
        if is_needed and value not in (None, "", [], {}):
            kept[name] = _as_given(value, harmless[name]) if name in harmless else _unless_private(name, value)
    return kept


def _as_given(value: Any, setting: Any) -> Any:
    """A setting has a list as its JSON."""
    return json.loads(setting) if isinstance(value, list | dict) else setting


def _unless_private(name: str, value: Any, *, in_a_secret: bool = False) -> Any:
    is_secret = in_a_secret or rule_of(name).part == "operational"
    if isinstance(value, dict) and all(_NAME.fullmatch(str(key)) for key in value):
        return {key: _unless_private(key, inner, in_a_secret=is_secret) for key, inner in value.items()}
    if isinstance(value, bool):
        return value
    if is_secret:
        return None
    if name == "class" or (name in _NAME_A_MODEL and not _is_a_path(str(value))):
        return value
    return value if has_no_text(value) else None


def has_no_text(value: Any) -> bool:
    """Tell whether a value holds only switches and numbers too short for an account's, also within JSON."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            return not isinstance(parsed := json.loads(value), str) and has_no_text(parsed)
        return False
    if isinstance(value, dict):
        has_plain_names = all(_NAME.fullmatch(str(key)) and not is_secret_name(str(key)) for key in value)
        return has_plain_names and has_no_text(list(value.values()))
    if isinstance(value, list):
        return all(not isinstance(one, str) and has_no_text(one) for one in value)
    return isinstance(value, bool | int | float) and abs(value) < _LARGEST_NUMBER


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
