"""Which model gave a file's replies, and with which settings, from the files that a host writes beside it."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from spatial_tasks.catalog.names import expand_suites
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.files.text import read_text
from spatial_tasks.logs.flags import LOCAL_PATH, has_no_text, kept_arguments
from spatial_tasks.logs.portable import with_hosts_account
from spatial_tasks.record import RunInfo, Setting
from spatial_tasks.run_key import MODEL_ARGUMENTS, rule_of
from spatial_tasks.running.received import Received
from spatial_tasks.secrets import MASK, is_secret_name, known_secrets, looks_like_key, redact

_SENT_TO_ENDPOINTS = ("max_new_tokens", "temperature", "top_p", "top_k", "repetition_penalty")
WRAPPERS_TEXTS = ("system_prompt", "reasoning_prompt", "system_instruction")
_AGENT_NAME = re.compile(r"(.+)(?: \+ SpatialAgent \(|-spatial_agent-)")
# The flags that bear on replies, with the names that lmms-eval has for the same settings.
VLMEVAL_FLAGS = {
    "--max-tokens": "max_new_tokens",
    "--temperature": "temperature",
    "--top-p": "top_p",
    "--top-k": "top_k",
    "--repetition-penalty": "repetition_penalty",
    "--custom-prompt": "custom_prompt",
    "--extra-body": "extra_body",
}
VLMEVAL_SWITCHES = ("--thinker", "--video-llm", "--use-vllm")


def lmms_results(replies: Path) -> dict[str, Any]:
    """Return the results that lmms-eval wrote beside a samples file, or nothing."""
    date, is_samples, _ = replies.stem.partition("samples_")
    if not is_samples:  # The first layout has TASK.json beside results.json.
        results = _json(replies.with_name("results.json")) if replies.suffix == ".json" else {}
        return results if replies.stem in _mapping(results.get("results")) else {}
    return _json(replies.with_name(f"{date}results.json")) or _json(replies.with_name("results.json"))


def run_info(replies: Path, task: str | None) -> RunInfo | None:
    if (results := lmms_results(replies)) and "samples_" in replies.stem:
        configs, name = _mapping(results.get("configs")), replies.stem.partition("samples_")[2]
        arguments = _mapping(results.get("config"))
        # The host puts this before the prompt's text, which its chat wrappers do not use.
        if not str(arguments.get("model_backend")).endswith("(chat)"):
            arguments["system_instruction"] = results.get("system_instruction")
        return from_lmms(arguments, configs.get(name) or configs.get(task or ""))
    status = _json(replies.with_name("status.json"))
    if (model := status.get("model_name")) and replies.name.startswith(f"{model}_"):
        words = _words(status.get("argv") or ())
        # The file has the command of the folder's latest run only.
        words = words if (task or replies.stem.removeprefix(f"{model}_")) in expand_suites(words) else []
        return from_vlmeval(str(model), words, {})
    return None


def vlmeval_flags(command: Sequence[str]) -> dict[str, str]:
    """Return the flags of a VLMEvalKit command that bear on replies. The host applies them only with --base-url."""
    words = []
    for argument in command:
        words += argument.split("=", 1) if argument.startswith("--") else [argument]
    flags = {VLMEVAL_FLAGS[flag]: value for flag, value in pairwise(words) if flag in VLMEVAL_FLAGS}
    if "--thinker" in words:  # It doubles the limit.
        limit = flags.pop("max_new_tokens", "")
        flags |= {"max_new_tokens": str(2 * int(limit))} if limit.isdecimal() else {"thinker": "on"}
    return flags if "--base-url" in words else {}


def flag_value(command: Sequence[str], flag: str) -> str:
    """Return what a command line gives for a flag, after a space or an equals sign. It is empty without the flag."""
    return dict(pairwise(_words(command))).get(flag, "")


def _words(command: Iterable[object]) -> list[str]:
    return [word for argument in command for word in str(argument).split("=", 1)]


def from_vlmeval(model: str, command: Sequence[str], config: Mapping[str, Any]) -> RunInfo:
    """Describe a run from VLMEvalKit's command line, and from the model's entry in its --config file."""
    limit, flags = _limit(_value(flag_value(command, "--limit"))), _flags_of_vlmeval(model, command, config)
    config = {"max_new_tokens" if name == "max_tokens" else name: value for name, value in config.items()}
    generation = _settings(config | vlmeval_flags(_words(command)))
    others = {name: value for name, value in sorted(config.items()) if name not in generation}
    if extra_body := vlmeval_flags(command).get("extra_body"):
        others["extra_body"] = extra_body
    arguments = {name: _digest(_value(value)) for name, value in others.items() if _may_matter(name, value)}
    return RunInfo(
        model=model,
        backbone=_backbone_in(model),
        host="VLMEvalKit",
        generation=generation,
        arguments=arguments,
        limit=limit,
        flags=flags,
    )


def _flags_of_vlmeval(model: str, command: Sequence[str], config: Mapping[str, Any]) -> dict[str, Any]:
    if not command or (_backbone_in(model) and not config):  # The host's command line lacks the agent's arguments.
        return {}
    words, flags = _words(command), kept_arguments({"--model": model}, {})
    if config:
        flags["--config"] = repeatable(config)
    elif "--config" in words:
        flags = {"--config": None}
    elif "--base-url" in words:
        flags |= {"--base-url": None, "--key": None}
        for flag in VLMEVAL_FLAGS:
            if value := flag_value(command, flag):
                flags[flag] = value if flag != "--extra-body" or has_no_text(value) else None
    return flags | {switch: True for switch in VLMEVAL_SWITCHES if switch in words}


def repeatable(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Return a model's arguments as `RunInfo.flags` has them."""
    return kept_arguments(arguments, _settings(dict(arguments)))


def _backbone_in(name: str | None) -> str | None:
    agent = _AGENT_NAME.match(name or "")
    return agent[1] if agent else None


def as_sent(run: RunInfo, sent: Mapping[str, Any]) -> RunInfo:
    """Put the settings that reached an endpoint in place of those that the command asked for."""
    kept = {name: value for name, value in run.generation.items() if name not in _SENT_TO_ENDPOINTS}
    found = _settings({name: value for name, value in sent.items() if name != "n"})
    return run.model_copy(update={"generation": dict(sorted((kept | found).items()))})


def with_reports(run: RunInfo, replies: Iterable[Received]) -> RunInfo:
    """Add what an endpoint said of its model in these replies."""
    replies = [received for received in replies if not received.failed]
    served = next((redact(model_name(one.served)) for one in replies if one.served), None)
    fingerprints = sorted({redact(text) for text in {one.fingerprint for one in replies} if text})
    return run.model_copy(update={"served": served, "fingerprints": tuple(fingerprints)})


def from_lmms(arguments: object, task_config: object) -> RunInfo:
    arguments = _mapping(arguments)
    model_args = arguments.get("model_args")
    if isinstance(model_args, str):
        model_args = dict(pair.strip().split("=", 1) for pair in model_args.split(",") if "=" in pair)
    model_args = _mapping(model_args)
    wrapper = str(arguments.get("model") or "")
    naming = next((name for name in MODEL_ARGUMENTS if model_args.get(name)), None)
    model = str(model_args[naming]) if naming else wrapper
    settings = {name: value for name, value in model_args.items() if name not in MODEL_ARGUMENTS}
    gen_kwargs = _mapping(_mapping(task_config).get("generation_kwargs"))
    settings |= gen_kwargs
    settings |= {"wrapper": wrapper, "system_instruction": arguments.get("system_instruction")}
    checkpoint = _digest(model) if LOCAL_PATH.match(model) else None
    model, backbone = model_name(model), None
    if wrapper == "spatial_agent":
        backbone = model if model != wrapper else str(model_args.get("backbone"))
        model = f"{backbone} + SpatialAgent ({model_args.get('paradigm', 'react')})"
    seed, offset = arguments.get("torch_seed"), arguments.get("offset")
    generation = _settings(settings)
    others = {name: value for name, value in model_args.items() if name != naming and name not in generation}
    flags = {"--model_args": repeatable(model_args)}
    if unlisted := repeatable({name: value for name, value in gen_kwargs.items() if name not in generation}):
        flags["--gen_kwargs"] = unlisted
    return RunInfo(
        model=model or None,
        checkpoint=checkpoint,
        backbone=backbone,
        host="lmms-eval",
        seed=seed if isinstance(seed, int) else None,
        generation=generation,
        arguments={name: _digest(_value(value)) for name, value in sorted(others.items()) if _may_matter(name, value)},
        limit=_limit(arguments.get("limit")),
        offset=offset if isinstance(offset, int) else 0,
        flags=flags,
    )


def completed(stored: RunInfo | None, beside: RunInfo | None) -> RunInfo | None:
    """Add to a Record's account of its run what an export, or an earlier release, left to the host's own files."""
    if not stored:
        return beside
    if beside and stored.portable and not stored.model:
        return with_hosts_account(stored, beside)
    if not beside or "limit" in stored.model_fields_set or stored.model != beside.model:
        return stored
    added = {name: value for name in ("arguments", "limit", "offset") if (value := getattr(beside, name))}
    return stored.model_copy(update=added) if added else stored


def up_to_date(run: RunInfo | None) -> RunInfo | None:
    """Migrate what an earlier release stored. It kept some arguments that may hold a key, and named no backbone."""
    if run and any(map(is_secret_name, run.generation)):
        run = run.model_copy(update={"generation": {n: v for n, v in run.generation.items() if not is_secret_name(n)}})
    if run and not run.backbone and (backbone := _backbone_in(run.model)):
        run = run.model_copy(update={"backbone": backbone})
    return run


def model_name(name: str) -> str:
    """Return a Hub id as it is, and of a local path only the end, with its parent if the end says too little."""
    if not LOCAL_PATH.match(name):
        return name
    parts = [part for part in re.split(r"[/\\]", name) if part.strip(".~")]
    if cached := next((part for part in parts if part.startswith("models--")), None):
        return cached.removeprefix("models--").replace("--", "/")
    parts = parts[:-2] if parts[-2:] == ["actor", "huggingface"] else parts  # Every checkpoint of verl ends so.
    is_generic = parts and re.match(
        r"checkpoint|final|last|best|step|global_step|(?:merged|model|output|hf)$", parts[-1]
    )
    return "-".join(parts[-2:] if is_generic else parts[-1:])


def _settings(found: dict[str, Any]) -> dict[str, Setting]:
    given = {name: value for name, value in found.items() if rule_of(name).is_plain}
    kept = {name: _value(value) for name, value in sorted(given.items()) if value not in (None, "", [], {})}
    return {
        name: value
        for name, value in kept.items()
        if name in WRAPPERS_TEXTS or not (isinstance(value, str) and (LOCAL_PATH.match(value) or MASK in value))
    }


def _may_matter(name: str, value: object) -> bool:
    is_address = isinstance(value, str) and re.match(r"https?://", value)
    return value not in (None, "", [], {}) and not is_address and rule_of(name).part != "operational"


def _digest(value: object) -> str:
    return hashlib.sha256(str(value).rstrip("/").encode(errors="replace")).hexdigest()[:8]


def _limit(value: object) -> int | float | None:
    """Return a number of questions, or a share of them."""
    if not (isinstance(value, int | float) and value > 0):
        return None
    return int(value) if value >= 1 else value


def _value(value: object) -> Setting:
    if isinstance(value, str) and re.fullmatch(r"-?\d+(?:\.\d+)?", value):
        value = float(value)
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(value, bool | int | float):
        return value
    return redact(value if isinstance(value, str) else json.dumps(value), filter(looks_like_key, known_secrets()))


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _json(path: Path) -> dict[str, Any]:
    """Read a JSON object, or return an empty one if the file is absent or broken. Replies can be scored without it."""
    try:
        return _mapping(json.loads(read_text(path)))
    except (SpatialTasksError, ValueError):
        return {}
