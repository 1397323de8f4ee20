"""What it takes to repeat a run, going by its Records."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from spatial_tasks.catalog.names import our_offers
from spatial_tasks.catalog.specs import default_frames
from spatial_tasks.logs.provenance import VLMEVAL_FLAGS, VLMEVAL_SWITCHES
from spatial_tasks.logs.recorded_tasks import task_at_hand
from spatial_tasks.logs.runs import Source
from spatial_tasks.options import SHOWN_OPTIONS, TaskOptions
from spatial_tasks.record import Record, RunInfo
from spatial_tasks.run_key import rule_of
from spatial_tasks.running.in_memory import DEFAULT_SEED, HOST
from spatial_tasks.running.requests import limited_rows
from spatial_tasks.running.shards import LISTED, parse_shard, places_in

_FOLLOW_FROM_OTHERS = ("wrapper", "system_instruction", "max_completion_tokens")
_ENDPOINTS = re.compile(r"(?:async_)?openai(?:_compatible\w*)?|litellm\w*")
_OTHER_APIS = re.compile(r"claude|gemini\w*|gpt4v|batch_gpt4")
_RECORDED_FLAGS = (
    *("--model", "--model_args", "--gen_kwargs", "--batch_size", "--force_simple"),
    *("--model-args", "--config", "--base-url", "--key", *VLMEVAL_FLAGS, *VLMEVAL_SWITCHES),
)
_SENT_BY_A_FLAG = ("temperature", "top_p", "top_k", "repetition_penalty")


@dataclass(frozen=True)
class Repetition:
    """In all of its values, None stands for one that is private."""

    host: str
    """lmms-eval or VLMEvalKit, or else `HOST` for a model in memory."""
    task: str
    options: dict[str, Any]
    """The fields of TaskOptions that are not at their defaults."""
    flags: dict[str, Any]
    """For a model in memory, the keywords of `evaluate`."""
    shards: Sequence[str] = ()
    ids: Sequence[str] = ()
    """The questions to ask, if neither `shards` nor a limit say which."""
    is_inferred: bool = False
    """Whether the Records lack the model's flags, so that those follow from its settings."""


def repetition_of(source: Source, records: Sequence[Record]) -> Repetition | None:
    """Return None for files that do not say how the model was asked."""
    run = source.first.run
    if not (run and (host := run.host)):
        return None
    known = {name: value for name, value in run.flags.items() if name in _RECORDED_FLAGS}  # The file may be anyone's.
    run = run.model_copy(update={"flags": known})
    wrapper = str(run.generation.get("wrapper", ""))
    choice, options = _choice(source, records), _options(source)
    # A wrapper that was given as an object is recorded by its class.
    if run.host == HOST or wrapper[:1].isupper():
        flags = {"name": run.model, "limit": choice.flags.get("--limit"), "gen_kwargs": _gen_kwargs(source, run, {})}
        flags["sampling_seed"] = None if run.seed == DEFAULT_SEED else run.seed
        given = {name: value for name, value in flags.items() if value not in (None, {})}
        ids = list(dict.fromkeys(record.id for record in records)) if choice.shards else choice.ids
        return Repetition(HOST, source.task, options, given, ids=ids)
    if run.host == "VLMEvalKit":
        flags = run.flags or _inferred_for_vlmeval(run)
    else:
        flags = _for_lmms(source, run, wrapper)
        if instruction := options.pop("pre_prompt", run.generation.get("system_instruction")):
            flags["--system_instruction"] = instruction
    return Repetition(host, source.task, options, flags | choice.flags, choice.shards, choice.ids, not run.flags)


def _options(source: Source) -> dict[str, Any]:
    first = source.first
    defaults = TaskOptions(frames=default_frames(source.task)).video_settings
    options: dict[str, Any] = {
        name: first.settings[name]
        for name in SHOWN_OPTIONS
        if first.settings.get(name) not in (None, defaults.get(name))
    }
    if source.test_seed not in (None, TaskOptions.test_seed):
        options["test_seed"] = source.test_seed
    if first.benchmark == "items" or (source.is_ours and source.task not in our_offers()):
        options["task_path"] = None
    if first.data_revision.startswith("unverified"):
        options["data_root"] = None
    return options


@dataclass(frozen=True)
class _Choosing:
    flags: dict[str, Any] = field(default_factory=dict)
    shards: Sequence[str] = ()
    ids: Sequence[str] = ()


def _choice(source: Source, records: Sequence[Record]) -> _Choosing:
    """Say how to choose a run's questions in one command, however many commands asked them."""
    runs = [run or RunInfo() for run, _ in groupby(record.run for record in records)]
    ways, size = {(run.limit, run.offset, run.chosen) for run in runs}, source.first.task_size
    (limit, offset, chosen), *others = ways
    flags = {name: value for name, value in {"--limit": limit, "--offset": offset}.items() if value}
    if not source.is_ours:
        return _Choosing({} if others else flags)
    if source.n == size:
        return _Choosing()
    is_one_command = not (others or source.subset) and chosen != LISTED and (flags or source.is_unfinished)
    if is_one_command and (runs[0].flags or chosen or not _are_other_than_the_limits(source, records)):
        return _Choosing(flags, [chosen] if chosen else ())
    shards = sorted({run.chosen or LISTED for run in runs})
    if LISTED not in shards and sum(len(places_in(*parse_shard(shard), size)) for shard in shards) == source.n:
        return _Choosing(shards=shards)
    return _Choosing(ids=list(dict.fromkeys(record.id for record in records)))


def _are_other_than_the_limits(source: Source, records: Sequence[Record]) -> bool:
    """Earlier releases did not record that a list of ids came before the limit. The task's own order shows it."""
    run, task = source.first.run or RunInfo(), task_at_hand(source.first)
    if not (task and isinstance(run.limit, int)):
        return False
    rows = task.requests(task.items.values())
    return not {record.id for record in records} <= {rows[row].id for row in limited_rows(rows, run.limit, run.offset)}


def _for_lmms(source: Source, run: RunInfo, wrapper: str) -> dict[str, Any]:
    model_args = run.flags.get("--model_args") if run.flags else _inferred_model_args(run, wrapper)
    flags = {"--model": wrapper or None, **run.flags, "--model_args": model_args}
    flags["--gen_kwargs"] = _gen_kwargs(source, run, model_args or {}) | run.flags.get("--gen_kwargs", {})
    if run.seed not in (None, DEFAULT_SEED):
        flags["--seed"] = run.seed
    if source.first.repeats > 1:
        flags["--repeats"] = source.first.repeats
    return {name: value for name, value in flags.items() if value != {}}


def _gen_kwargs(source: Source, run: RunInfo, model_args: Mapping[str, Any]) -> dict[str, Any]:
    """Return the recorded settings that neither the task's file nor the model's arguments give."""
    defaults, found = source.default_generation, {}
    for name, value in run.generation.items():
        default = defaults.get(name, model_args.get(name))
        is_derived = name in _FOLLOW_FROM_OTHERS or (name == "do_sample" and source.is_ours)
        is_the_tasks = not source.is_ours and str(value).startswith("[")  # The host's flag cannot give a list.
        is_of_the_model = run.host == HOST and rule_of(name).part != "sampling"
        if not (is_derived or is_the_tasks or is_of_the_model) and value not in (default, json.dumps(default)):
            found[name] = value
    return found


def _inferred_model_args(run: RunInfo, wrapper: str) -> dict[str, Any]:
    backbone = str(run.generation.get("backbone", wrapper))
    naming, access = "pretrained", {}
    if _ENDPOINTS.fullmatch(backbone):
        naming, access = "model_version" if "async" in backbone else "model", dict.fromkeys(("base_url", "api_key"))
    elif _OTHER_APIS.fullmatch(backbone):
        naming = "model_version"
    elif backbone.startswith(("vllm", "sglang")):
        naming = "model"
    if naming in run.arguments:  # That is the model under an adapter, after which the run is named.
        naming = "peft"
    name = run.backbone or run.model
    named = {} if name == backbone else {naming: None if run.checkpoint else name}
    settings = {
        name: value
        for name, value in run.generation.items()
        if rule_of(name).part != "sampling" and name not in _FOLLOW_FROM_OTHERS
    }
    return named | access | dict.fromkeys(run.arguments) | settings


def _inferred_for_vlmeval(run: RunInfo) -> dict[str, Any]:
    flags: dict[str, Any] = {"--model": run.model}
    if run.backbone:
        return {"--model-args": None}
    if run.arguments:
        settings = {"max_tokens" if name == "max_new_tokens" else name: one for name, one in run.generation.items()}
        return flags | {"--config": dict.fromkeys(run.arguments) | settings}
    if "max_new_tokens" in run.generation:
        flags |= {"--base-url": None, "--key": None, "--max-tokens": run.generation["max_new_tokens"]}
        flags |= {
            f"--{name.replace('_', '-')}": run.generation[name] for name in _SENT_BY_A_FLAG if name in run.generation
        }
    return flags
