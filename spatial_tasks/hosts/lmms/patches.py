"""Every change that we make to lmms-eval, which has no hooks for what we need.

None alters how other people's tasks are asked or scored. Each target is checked, and if one is gone, our tasks stop.
This module loads with every run of the host, so it imports the rest only once one of our tasks is asked for.
"""

import functools
import inspect
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spatial_tasks.errors import SpatialTasksError, some, warn
from spatial_tasks.hosts.lmms import index
from spatial_tasks.hosts.lmms.result_keys import SUMMARIES
from spatial_tasks.hosts.patching import Function, PatchTarget, replaced
from spatial_tasks.options import prompt_variables
from spatial_tasks.secrets import redact, redacted, remember_secrets

if TYPE_CHECKING:
    from spatial_tasks.hosts.lmms.arguments import Arguments
    from spatial_tasks.hosts.lmms.evaluation import Evaluation

_EVALUATOR = "lmms_eval.evaluator"


@dataclass
class _Invocation:
    """What `simple_evaluate` knows and `evaluate` does not, and the reverse."""

    given: dict[str, Any]
    arguments: "Arguments | None" = None
    """Set once they are checked."""
    evaluation: "Evaluation | None" = None


_invocation: ContextVar[_Invocation | None] = ContextVar("invocation", default=None)


def _simple_evaluate(original: Function, *args: Any, **kwargs: Any) -> Any:
    """Check a run of our tasks before the model is loaded, and end it once its results are safe."""
    from lmms_eval.tasks import TaskManager

    bound = inspect.signature(original).bind(*args, **kwargs)
    bound.apply_defaults()
    invocation = _Invocation(given := bound.arguments)
    given["tasks"] = tasks = index.with_own_tasks_named(given["tasks"], getattr(given["cli_args"], "tasks", None))
    listed = [tasks] if isinstance(tasks, str) else list(tasks or ())
    if given["task_manager"] is None and listed:
        with index.asking_for([task if isinstance(task, str) else "" for task in listed]):
            given["task_manager"] = TaskManager(given["verbosity"], model_name=given["model"])
    with ExitStack() as stack:
        known = getattr(given["task_manager"], "task_index", {})
        names = index.ours_among(listed, known)
        _warn_of_unreached([task for task in listed if isinstance(task, str) and task not in names])
        if names:
            stack.enter_context(_checked(invocation, names, has_other_tasks=len(names) < len(listed)))
        stack.callback(_invocation.reset, _invocation.set(invocation))
        results = original(**given)
    if invocation.evaluation and results:
        results["config"] = redacted(results["config"])  # The host knows a key by fewer names.
        _finish_when_saved(invocation.evaluation, results, given)
    return results


def _warn_of_unreached(others: list[str]) -> None:
    """Say so if the user has set something that only our tasks follow."""
    if not (others and (variables := prompt_variables())):
        return
    from spatial_tasks.catalog.specs import pointer_for

    remedy = pointer_for(others[0]) or "To have it asked in our way, see docs/host-tasks.md."
    warn(f"{some(variables)} will not reach {some(others)}, which lmms-eval asks in its own way. {remedy}")


@contextmanager
def _checked(invocation: _Invocation, names: list[str], *, has_other_tasks: bool) -> Iterator[None]:
    require(names[0])
    from lmms_eval.caching.response_cache import ResponseCache

    from spatial_tasks.catalog.names import expand_suites
    from spatial_tasks.hosts.lmms import documents
    from spatial_tasks.hosts.lmms.preflight import frame_arguments, preflight

    arguments = _check_arguments(invocation, has_other_tasks=has_other_tasks)
    loading = documents.loaded(expand_suites(names), frames=frame_arguments(arguments).frames())
    with loading as tasks, replaced(ResponseCache, "create", _create_cache):
        preflight(arguments, tasks)
        yield


def _create_cache(original: Function, *args: Any, **kwargs: Any) -> Any:
    """Keep keys out of the host's response cache, which stores the model's arguments."""
    return original(*args, **kwargs | {"model_args": redacted(kwargs.get("model_args", ""))})


def _check_arguments(invocation: _Invocation, *, has_other_tasks: bool) -> "Arguments":
    from spatial_tasks.hosts.lmms.arguments import Arguments

    if not invocation.arguments:
        invocation.arguments = Arguments(invocation.given, has_other_tasks)
        remember_secrets(invocation.arguments.model_args)
        invocation.arguments.check()
    return invocation.arguments


def _evaluate(original: Function, *args: Any, **kwargs: Any) -> Any:
    """Put an `Evaluation` between the requests and the wrapper, if any of the tasks is ours."""
    from lmms_eval.evaluator_utils import get_task_list

    bound = inspect.signature(original).bind(*args, **kwargs)
    bound.apply_defaults()
    given = bound.arguments
    tasks = {output.task_name: output.task for output in get_task_list(given["task_dict"]) if output.task}
    if not (ours := {name: task for name, task in tasks.items() if hasattr(task.config.process_docs, "spatial_task")}):
        return original(*args, **kwargs)
    from spatial_tasks.hosts.lmms.closing import add_summaries
    from spatial_tasks.hosts.lmms.evaluation import Evaluation

    invocation = _invocation.get() or _Invocation(given)
    arguments = _check_arguments(invocation, has_other_tasks=len(ours) < len(tasks))
    invocation.evaluation = evaluation = Evaluation(given["lm"], ours, arguments, given["response_cache"])
    # A question is asked in all its rotations, so the host may have to go through a few more rows than the limit.
    rows = {name: arguments.rows_to_ask(every) for name, every in evaluation.rows.items()}
    limit = arguments.limit(len(next(iter(tasks.values())).eval_docs))
    longer = limit and max(limit, *(own.stop - arguments.offset for own in rows.values()))
    with ExitStack() as stack:
        for name, task in tasks.items():
            if name not in ours:
                stack.enter_context(replaced(task, "build_all_requests", functools.partial(_with_limit, limit)))
                continue
            task.set_config(key="generation_kwargs", value=evaluation.settings[name])
            build, process = (
                functools.partial(_build, task, rows[name]),
                functools.partial(_process_results, evaluation, name),
            )
            stack.enter_context(replaced(task, "build_all_requests", build))
            stack.enter_context(replaced(task, "process_results", process))
        results = original(**given | {"response_cache": evaluation, "limit": longer})
    if results:
        for counts in results["n-samples"].values():
            counts["effective"] = min(limit or counts["effective"], counts["effective"])
        add_summaries(results, evaluation.all_records)
    return results


def _with_limit(limit: int | None, original: Function, /, **options: Any) -> Any:
    return original(**options | {"limit": limit})


def _build(task: Any, rows: range, original: Function, **options: Any) -> None:
    """Build the requests for these rows of one of our tasks."""
    from spatial_tasks.hosts.lmms.evaluation import PADDING

    limit = rows.stop - (options.get("offset") or 0)
    # The host would glue the instruction to the prompt. Its request cache knows a task by its name alone.
    original(**options | {"limit": limit, "system_instruction": None, "cache_requests": False})
    for instance in task.instances:
        if instance.doc_id not in rows:
            instance.metadata = instance.metadata | {PADDING: True}


def _process_results(evaluation: "Evaluation", name: str, original: Function, doc: Any, results: Any) -> Any:
    """Give a row its Records, which hold more than the one text that the host passes on. Under --predict_only too."""
    from spatial_tasks.hosts.lmms.hooks import RECORDS
    from spatial_tasks.hosts.lmms.metrics import stored_records

    records = evaluation.records_of(name, doc)
    metrics = original({**doc, RECORDS: records}, results)
    return metrics if "record" in metrics else metrics | stored_records(records)


def _finish_when_saved(evaluation: "Evaluation", results: dict[str, Any], given: dict[str, Any]) -> None:
    """Finish the evaluation once its results are on disk.

    The host's commands save after `simple_evaluate` has returned. Until then, the journal has the only copy.
    """
    from spatial_tasks.hosts.lmms.closing import free_date, is_saved

    tracker = given["evaluation_tracker"]
    if not (given["cli_args"] and getattr(tracker, "output_path", None)):
        evaluation.finish()
        return
    rows = {name: len(samples) for name, samples in results.get("samples", {}).items() if name in results[SUMMARIES]}

    def save(original: Function, *args: Any, **kwargs: Any) -> None:
        original(*args, **kwargs)
        if is_saved(results, tracker.output_path, rows):
            evaluation.finish()

    def save_apart(original: Function, **kwargs: Any) -> None:
        folder = Path(tracker.output_path, tracker.general_config_tracker.model_name_sanitized)
        results["date"] = free_date(folder, kwargs["datetime_str"])
        original(**kwargs | {"datetime_str": results["date"]})

    tracker.save_results_aggregated = functools.partial(save_apart, tracker.save_results_aggregated)
    for name in ("save_results_aggregated", "save_results_samples"):
        setattr(tracker, name, functools.partial(save, getattr(tracker, name)))
    tracker.recreate_metadata_card = functools.partial(_recreate_metadata_card, tracker.recreate_metadata_card)


def _recreate_metadata_card(original: Function) -> None:
    """Warn if the card cannot be written, where the host would end the run.

    After an upload it looks for its files under names that it no longer gives them.
    """
    try:
        original()
    except IndexError:
        warn("lmms-eval uploaded the files, but could not write their card. `spatial-tasks publish` writes one.")


def _make_table(original: Function, result_dict: Any, column: str = "results", *args: Any, **kwargs: Any) -> Any:
    """End the last of the host's tables with our summary."""
    table = original(result_dict, column, *args, **kwargs)
    if SUMMARIES not in result_dict or column != ("groups" if "groups" in result_dict else "results"):
        return table
    from spatial_tasks.hosts.lmms.closing import summary_text

    return f"{table}\n{summary_text(result_dict[SUMMARIES])}"


def _encode(original: Function, image: Any, *, image_format: str, quality: int | None) -> Any:
    """Encode our images quickly.

    API wrappers encode every image as PNG on the one thread that sends requests, which caps their speed.
    """
    from spatial_tasks.hosts.lmms.opening import quick_bytes

    return (image_format == "PNG" and quick_bytes(image)) or original(image, image_format=image_format, quality=quality)


def _name_of_a_run(original: Function, text: str, *args: Any, **kwargs: Any) -> Any:
    """Mend the name that the host makes of --model_args for a logger. It would hold a key, and crash the parser."""
    return original(re.sub(r"[,=]", "_", redact(text)), *args, **kwargs)


def _start_logger(original: Function, *args: Any, **kwargs: Any) -> Any:
    """Hide the keys on the command line from a logger, which records it."""
    from unittest import mock

    remember_secrets()
    with mock.patch.object(sys, "argv", list(map(redact, sys.argv))):
        return original(*args, **kwargs)


def _log_eval_samples(original: Function, self: Any, samples: dict[str, Any]) -> None:
    """Log our tasks' samples to Weights & Biases in tables of our own.

    The host's table needs every metric in every row, and fields that saving the samples has removed.
    """
    import pandas as pd

    from spatial_tasks.hosts.lmms.closing import table_rows

    ours = self.results.get(SUMMARIES, {})
    for name in ours:
        self.run.log({f"{name}_eval_results": pd.DataFrame(table_rows(samples[name]))})
        self._log_samples_as_artifact(samples[name], name)
    names = self.task_names
    self.task_names = [name for name in names if not ours or (name not in ours and name in samples)]
    try:
        original(self, samples)
    finally:
        self.task_names = names


_EVALUATION = ("task_manager", "cli_args", "evaluation_tracker", "system_instruction", "torch_random_seed", "verbosity")
_AT_START = (
    PatchTarget(
        "lmms_eval.tasks", "TaskManager.initialize_tasks", ("include_path", "include_defaults"), index.initialize_tasks
    ),
    PatchTarget("lmms_eval.utils", "make_table", ("result_dict", "column"), _make_table),
    PatchTarget("lmms_eval.utils", "sanitize_long_string", patch=_name_of_a_run),
)
_IN_EVALUATOR = (
    PatchTarget(_EVALUATOR, "simple_evaluate", ("model", "tasks", *_EVALUATION), _simple_evaluate),
    PatchTarget(_EVALUATOR, "evaluate", ("lm", "task_dict", "response_cache"), _evaluate),
)
_TARGETS = (
    *_AT_START,
    *_IN_EVALUATOR,
    PatchTarget("lmms_eval.models.model_utils.media_encoder", "_encode_pil_image_to_bytes", ("image_format",), _encode),
    PatchTarget("lmms_eval.loggers", "WandbLogger.log_eval_samples", ("samples",), _log_eval_samples),
    PatchTarget("lmms_eval.loggers", "WandbLogger._log_samples_as_artifact"),
    PatchTarget("lmms_eval.loggers", "EvaluationTracker.save_results_aggregated", ("datetime_str",)),
    PatchTarget("lmms_eval.loggers", "EvaluationTracker.save_results_samples"),
    PatchTarget("lmms_eval.loggers", "EvaluationTracker.recreate_metadata_card"),
    PatchTarget("lmms_eval.utils", "Collator"),
    PatchTarget("lmms_eval.api.task", "Task.build_all_requests", ("system_instruction", "cache_requests")),
    PatchTarget("lmms_eval.api.task", "ConfigurableTask.process_results", ("doc", "results")),
    PatchTarget("lmms_eval.caching.response_cache", "ResponseCache.execute", ("lm", "reqtype", "requests")),
    PatchTarget("lmms_eval.caching.response_cache", "ResponseCache.create"),
    PatchTarget("lmms_eval.models.model_utils.usage_metrics", "is_budget_exceeded"),
)


def at_start() -> None:
    """Apply the patches that must be there before any task is named. Calling it again does nothing."""
    if problem := _apply_all(_AT_START):
        warn(f"our tasks cannot run, since {problem}")
    if any(argument.startswith(("--wandb_args", "--swanlab_args")) for argument in sys.argv):
        for logger in ("WandbLogger", "SwanLabLogger"):
            PatchTarget("lmms_eval.loggers", f"{logger}.__init__", patch=_start_logger).apply()
    # The evaluator loads our entry point while it is being imported, before it has defined the functions that we
    # patch. It then decorates both, with a decorator that it has yet to import.
    PatchTarget("lmms_eval.utils", "positional_deprecated", patch=_decorate).apply()
    for target in _IN_EVALUATOR if hasattr(sys.modules.get(_EVALUATOR), "evaluate") else ():
        target.apply()


def require(task: str) -> None:
    """Apply every patch, and stop `task` if the host lacks a target."""
    if problem := _apply_all(_TARGETS):
        raise SpatialTasksError(f"{task} cannot run, since {problem}")


def watching_command(watcher: Function) -> AbstractContextManager[Any]:
    """Have `watcher` run each evaluation of the host's command. It is given the host's function and its arguments."""
    if (target := PatchTarget("lmms_eval.__main__", "cli_evaluate_single", ("args",))).apply():
        return replaced(sys.modules[target.module], target.name, watcher)
    warn("this lmms-eval has changed or removed cli_evaluate_single, so a failed evaluation may exit with 0.")
    return nullcontext()


def _apply_all(targets: Iterable[PatchTarget]) -> str | None:
    """Return which of the targets are gone, and what to do about it."""
    if not (gone := [f"{target.module}.{target.name}" for target in targets if not target.apply()]):
        return None
    return (
        f"this lmms-eval has changed or removed {', '.join(gone)}. "
        'Install the release that we test with: pip install "lmms-eval==0.7.3"'
    )


def _decorate(original: Function, function: Function) -> Any:
    decorated = original(function)
    targets = (target for target in _IN_EVALUATOR if target[:2] == (function.__module__, function.__name__))
    return next((target.patched(decorated) for target in targets), decorated)
