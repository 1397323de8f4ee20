"""What the user asked the host for, and which of it our tasks cannot honour."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from lmms_eval.evaluator_utils import get_sample_size
from lmms_eval.utils import simple_parse_args_string

from spatial_metrics import read_answer
from spatial_tasks.errors import SpatialTasksError, warn
from spatial_tasks.hosts.lmms.quirks import Quirks
from spatial_tasks.item import Item
from spatial_tasks.running.generation import check_token_limit, merged_settings
from spatial_tasks.running.requests import limited_rows
from spatial_tasks.tasks import Task

_IGNORED = {
    "num_fewshot": "Few-shot prompts are tasks of their own, such as spatialmqa_1shot",
    "launcher_args": "They call no judge while they run. Use `spatial-tasks score --judge` afterwards",
}
_REFUSED = {
    "fewshot_as_multiturn": "They ask in one turn, as spatialmqa_1shot does",
    "apply_chat_template": "Each wrapper applies its own chat template, so leave it out",
    "check_integrity": "The host's tests do not know them. Use `spatial-tasks check TASK`",
    "baseline": "It would pair every task with one file, by position. Use `spatial-tasks compare BASELINE RUN`",
}


@dataclass(frozen=True)
class Arguments:
    given: Mapping[str, Any]
    """The arguments of the host's `simple_evaluate`, or only those of its `evaluate` where that was called alone."""
    has_other_tasks: bool

    @cached_property
    def model_args(self) -> dict[str, Any]:
        return _parsed(self.given.get("model_args"), "--model_args")

    @cached_property
    def gen_kwargs(self) -> dict[str, Any]:
        return _parsed(self.given.get("gen_kwargs"), "--gen_kwargs")

    @property
    def model(self) -> Any:
        """The wrapper's name, or the wrapper itself."""
        return self.given["model"] if "model" in self.given else self.given["lm"]

    @property
    def model_name(self) -> str | None:
        """Return the --model, or None where the model was given as an object."""
        return self.model if isinstance(self.model, str) else None

    @property
    def seed(self) -> int | None:
        seed: int | None = self.given.get("torch_random_seed")
        return seed

    @property
    def output_path(self) -> str | None:
        path = getattr(self.given.get("evaluation_tracker"), "output_path", None)
        return str(path) if path else None

    @property
    def cache_folder(self) -> Path | None:
        """Return our place in --use_cache, which may name a folder or a database in one."""
        if not (given := self.given.get("use_cache")):
            return None
        path = Path(given)
        return (path.parent if path.suffix == ".db" else path) / "spatial-tasks"

    @property
    def offset(self) -> int:
        return int(self.given.get("offset") or 0)

    def limit(self, rows: int) -> int | None:
        """Return --limit as the host counts it for a task with so many rows."""
        limit: int | None = get_sample_size(SimpleNamespace(eval_docs=range(rows)), self.given.get("limit"))
        return limit

    def rows_to_ask(self, rows: Sequence[Item]) -> range:
        return limited_rows(rows, self.limit(len(rows)), self.offset)

    def check(self) -> None:
        """Refuse what our tasks cannot do. A flag that they only ignore may be meant for the other tasks."""
        flags = {name: reason for name, reason in (_REFUSED | _IGNORED).items() if self.given.get(name)}
        if not _reader_knows(getattr(self.given.get("cli_args"), "reasoning_tags", None)):
            flags["reasoning_tags"] = "They set aside <think> and the other usual tags, and cannot be given new ones"
        for name, reason in flags.items():
            if name in _REFUSED or not self.has_other_tasks:
                raise SpatialTasksError(f"--{name} does not work with our tasks. {reason}.")
            warn(f"--{name} does not apply to our tasks. {reason}.")
        for flag in ("wandb_log_samples", "swanlab_log_samples"):
            if getattr(self.given.get("cli_args"), flag, False) and not self.given.get("log_samples"):
                raise SpatialTasksError(f"--{flag} would log nothing. Add --log_samples and --output_path.")
        if self.given.get("limit") == 0 or self.given.get("repeats", 1) < 1:
            raise SpatialTasksError("--limit and --repeats must be above 0. Leave them out to ask each question once.")
        check_token_limit(self.gen_kwargs, "--gen_kwargs")

    def check_rows(self, rows: Mapping[str, Sequence[Item]]) -> None:
        """Refuse a --limit or --offset that does not fit the `rows` of our tasks."""
        limit = self.given.get("limit") or 1
        if 0 < limit < 1 and (self.has_other_tasks or len(set(map(len, rows.values()))) > 1):
            raise SpatialTasksError(
                f"The host would take --limit {limit} of one task, and ask that many of each. Give a whole number."
            )
        for name, own in rows.items():
            if self.offset >= len(own):
                raise SpatialTasksError(
                    f"--offset {self.offset} leaves nothing of {name}, which has {len(own):,} rows."
                )
            if not self.rows_to_ask(own):
                raise SpatialTasksError(
                    f"--offset {self.offset} leaves nothing of {name} within --limit, since those rows belong to a "
                    "question that begins earlier, and is asked whole there."
                )

    def with_texts(self, task: Task, quirks: Quirks, wrapper_name: str) -> Task:
        """Return the task with --system_instruction among its added texts, or refuse what cannot be sent."""
        texts = task.options.added_texts
        instruction = str(self.given.get("system_instruction") or "").strip()
        own = None if "system_prompt" in quirks.ignores else self.model_args.get("system_prompt")
        if len(set(filter(None, (texts.get("system_prompt"), instruction, own)))) > 1:
            raise SpatialTasksError(
                "There are two system prompts. Give only one of SPATIAL_TASKS_SYSTEM_PROMPT, --system_instruction and "
                "system_prompt in --model_args."
            )
        if not quirks.system and "system_prompt" in texts:
            raise SpatialTasksError(
                f"{wrapper_name} cannot send a system prompt. Give the text as SPATIAL_TASKS_POST_PROMPT, or use a "
                "wrapper that can, such as spatial_hf, vllm or openai."
            )
        if instruction:  # With no system turn, it goes where the host would put it.
            texts["system_prompt" if quirks.system else "pre_prompt"] = instruction
        return task.with_added_texts(texts)

    def generation_settings(self, defaults: Mapping[str, Any], quirks: Quirks) -> dict[str, Any]:
        """Return a task's settings as the user has changed them, within what the wrapper allows."""
        settings = merged_settings(defaults, self.gen_kwargs)
        if quirks.most_tokens and settings.get("max_new_tokens", 0) > quirks.most_tokens:
            warn(f"this wrapper allows {quirks.most_tokens:,} new tokens at most. For more, use --model openai.")
            settings["max_new_tokens"] = quirks.most_tokens
        return settings


def _parsed(arguments: object, flag: str) -> dict[str, Any]:
    try:
        return dict(arguments if isinstance(arguments, Mapping) else simple_parse_args_string(arguments or ""))
    except ValueError:
        raise SpatialTasksError(f"{flag} needs NAME=VALUE pairs with commas between them.") from None


def _reader_knows(tags: object) -> bool:
    try:
        pairs = json.loads(tags) if isinstance(tags, str) and tags.strip().lower() not in ("", "none") else tags
        replies = [f"{opening}Answer: yes" for opening, _ in pairs] if isinstance(pairs, list) else []
    except (ValueError, TypeError):
        return False
    return all(read_answer(reply, "yesno").rule == "cut_off" for reply in replies)
