"""Which model gave a file's replies, and with which settings, from the files that a host writes beside it."""

import hashlib
import json
import re
from itertools import pairwise
from pathlib import Path
from typing import Any

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.record import RunInfo, Setting
from spatial_tasks.secrets import MASK, redact
from spatial_tasks.specs import expand_suites
from spatial_tasks.textfiles import read_text

_MODEL_ARGUMENTS = ("peft", "delta", "pretrained", "model", "model_version", "model_name", "model_id", "path", "engine")
# Arguments that cannot change a reply, or that must not be kept.
_LEFT_OUT = re.compile(
    r"(?i)(?:^|_)(?:key|token|secret|password|url|base|endpoint|host|port|dir|path|folder)$"
    r"|concurren|retr(?:y|ies)|timeout|device|workers|num_cpus|gpu_memory|queue"
)
_LOCAL_PATH = re.compile(r"[/~]|\.\.?/|[A-Za-z]:[\\/]|.*/.*/")
_VLMEVAL_FLAGS = {
    "--max-tokens": "max_new_tokens",
    "--temperature": "temperature",
    "--top-p": "top_p",
    "--top-k": "top_k",
}


def run_info(replies: Path, task: str | None) -> RunInfo | None:
    date, is_samples, name = replies.stem.partition("samples_")
    if is_samples and (
        results := _json(replies.with_name(f"{date}results.json")) or _json(replies.with_name("results.json"))
    ):
        configs = _mapping(results.get("configs"))
        arguments = _mapping(results.get("config")) | {"system_instruction": results.get("system_instruction")}
        return from_lmms(arguments, configs.get(name) or configs.get(task or ""))
    status = _json(replies.with_name("status.json"))
    if (model := status.get("model_name")) and replies.name.startswith(f"{model}_"):
        words = [word for argument in status.get("argv") or () for word in str(argument).split("=", 1)]
        if task not in expand_suites(words):  # The file has the command of the folder's latest run only.
            return RunInfo(model=str(model), host="VLMEvalKit")
        flags = {_VLMEVAL_FLAGS[flag]: value for flag, value in pairwise(words) if flag in _VLMEVAL_FLAGS}
        return RunInfo(model=str(model), host="VLMEvalKit", generation=_settings(flags))
    return None


def from_lmms(arguments: object, task_config: object) -> RunInfo:
    arguments = _mapping(arguments)
    model_args = arguments.get("model_args")
    if isinstance(model_args, str):
        model_args = dict(pair.strip().split("=", 1) for pair in model_args.split(",") if "=" in pair)
    model_args = _mapping(model_args)
    wrapper = str(arguments.get("model") or "")
    model = next((str(model_args[name]) for name in _MODEL_ARGUMENTS if model_args.get(name)), wrapper)
    settings = {name: value for name, value in model_args.items() if name not in _MODEL_ARGUMENTS}
    settings |= _mapping(_mapping(task_config).get("generation_kwargs"))
    settings |= {"wrapper": wrapper, "system_instruction": arguments.get("system_instruction")}
    checkpoint = hashlib.sha256(model.rstrip("/").encode()).hexdigest()[:8] if _LOCAL_PATH.match(model) else None
    model = model_name(model)
    if wrapper == "spatial_agent":
        model = model if model != wrapper else str(model_args.get("backbone"))
        model += f" + SpatialAgent ({model_args.get('paradigm', 'react')})"
    return RunInfo(model=model or None, checkpoint=checkpoint, host="lmms-eval", generation=_settings(settings))


def model_name(name: str) -> str:
    """A Hub id as it is, and of a local path only the end. A checkpoint's folder alone would say too little."""
    if not _LOCAL_PATH.match(name):
        return name
    parts = [part for part in re.split(r"[/\\]", name) if part.strip(".~")]
    if cached := next((part for part in parts if part.startswith("models--")), None):
        return cached.removeprefix("models--").replace("--", "/")
    return "-".join(
        parts[-2:]
        if parts and re.match(r"checkpoint|final|last|best|step|global_step|(?:merged|model|output|hf)$", parts[-1])
        else parts[-1:]
    )


def _settings(found: dict[str, Any]) -> dict[str, Setting]:
    kept = {name: _value(value) for name, value in sorted(found.items()) if value not in (None, "", [], {})}
    return {
        name: value
        for name, value in kept.items()
        if not _LEFT_OUT.search(name)
        and (
            name == "system_instruction" or not (isinstance(value, str) and (_LOCAL_PATH.match(value) or MASK in value))
        )
    }


def _value(value: object) -> Setting:
    if isinstance(value, str) and re.fullmatch(r"-?\d+(?:\.\d+)?", value):
        value = float(value)
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return (
        value
        if isinstance(value, bool | int | float)
        else redact(value if isinstance(value, str) else json.dumps(value))
    )


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _json(path: Path) -> dict[str, Any]:
    """Empty where it is absent or broken: the replies can be scored without it."""
    try:
        return _mapping(json.loads(read_text(path)))
    except (SpatialTasksError, ValueError):
        return {}
