"""Find the logs among the files of a folder, and tell from a log's first row what it answers."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from spatial_tasks import environment
from spatial_tasks.benchmarks import get_benchmark
from spatial_tasks.catalog.host_tasks import is_a_whole_benchmark, logged_name_in
from spatial_tasks.catalog.specs import get_spec, known_names, task_names
from spatial_tasks.errors import SpatialTasksError, did_you_mean, some, warn
from spatial_tasks.files.text import reading
from spatial_tasks.logs.host_figures import group_of
from spatial_tasks.logs.reading import NoRepliesError, read_replies, task_in_name
from spatial_tasks.logs.replies import Reply
from spatial_tasks.running.journal import UNFINISHED, files_of_attempt, task_of

_SUFFIXES = (".jsonl", ".json", ".xlsx", ".tsv", ".csv")
PUBLISHED_REPLIES, PUBLISHED_SUMMARY = "items.parquet", "summary.parquet"
_AUTHORS_RESULTS = "all_results.json"  # SpatialScore's.
_FIELDS_OF_A_LOG = re.compile(
    rb'"(?:filtered_resps|model_configs|prediction)"|\bprediction\b[\t,;\r\n]|"result".*"output"'
)
# What VLMEvalKit adds to the name of a predictions file for each file that it makes from it.
_DERIVED = re.compile(r"_(?:results?|scores?|acc|rating|auxmatch|extract(?:_\w+)?|judge|records\w*)$")


class Log(NamedTuple):
    path: Path
    task: str
    is_ours: bool
    """Whether the task is one that we define, and not another benchmark of the host's."""
    model: str | None
    condition: str | None = None
    subtask: str | None = None
    """The host's name for it, if `task` is a group of which the host logs each subtask by itself."""

    @property
    def plain_task(self) -> str:
        return self.task.removesuffix(f"_{self.condition}")


def logs_in(folder: Path, tasks: Sequence[str]) -> Iterator[Log]:
    """Yield each log in a folder or below it. `tasks` are those that the user asks for, if any."""
    left_out = []
    for file in sorted(folder.rglob("*")):
        if file.suffix == UNFINISHED and task_of(file) and file == files_of_attempt(file)[0]:
            try:
                yield log_of(file.resolve(), None, in_folder=True)
            except NoRepliesError:
                pass
            except SpatialTasksError as error:  # They may need a host's data, which a log of them does not.
                left_out.append((file.name, error))
        is_published = file.name == PUBLISHED_REPLIES and file.with_name(PUBLISHED_SUMMARY).is_file()
        if not (is_published or file.suffix in _SUFFIXES) or file.name.startswith((".", "~$")) or not file.is_file():
            continue
        named = task_in_name(file) or _named_task(file)
        must_open = named in task_names() or (file.suffix == ".jsonl" and has_records(file))
        if must_open or is_published or named or file.name == _AUTHORS_RESULTS or _may_be_a_log(file):
            try:
                meant = [task for task in tasks if file.stem.endswith(f"_{task}") or len(tasks) == 1]
                yield log_of(file.resolve(), max(meant, key=len, default=None), in_folder=True)
            except NoRepliesError:
                warn(f"{file} holds no replies, and is left out. Check that its run finished.")
            except SpatialTasksError as error:
                if must_open:
                    raise
                left_out.append((file.name, error))
    if left_out:
        warn(f"left out {some((name for name, _ in left_out), 3)}. {left_out[0][1]}")


def log_of(file: Path, task: str | None, *, in_folder: bool = False, exact: bool = False) -> Log:
    """Tell what a file answers. `task` is the user's word for it, which counts for more than the file's name."""
    [first] = read_replies(file, most=1)
    model = first.details.run.model if first.details.run else None
    if first.origin:
        is_ours = get_benchmark(first.origin.benchmark).is_defined_here
        return Log(file, first.origin.task, is_ours, model, first.origin.condition)
    named = first.task or _named_task(file)
    if named in task_names():
        log = _ours(file, str(named), model)
        if first.task or in_folder or task in (None, named) or (not exact and task == log.plain_task):
            return log
        warn(f"the name of {file} suggests {named}, and it is scored as {task}.")
    elif first.clues.row and first.clues.gold is not None and (in_folder or task not in task_names()):
        is_meant = not in_folder or file.stem.endswith(f"_{task}")
        return _of_another_benchmark(file, first, task if is_meant else None)
    if in_folder and not (first.clues.task or file.name == _AUTHORS_RESULTS):
        task = None  # There, it only chooses among the logs.
    if ours := task or first.clues.task:
        return _ours(file, ours, model)
    if named:
        raise SpatialTasksError(
            f"{file} is from {named}, which is not one of our tasks, and it has no ground truth. If it asks the same "
            "questions as one of ours, name that with --task NAME."
        )
    raise SpatialTasksError(f"{file} does not say which task it answers. Give it by its own name, with --task NAME.")


def has_records(file: Path) -> bool:
    with reading(file) as opened:
        return b'"format_version"' in opened.readline(1 << 24)


def _ours(file: Path, task: str, model: str | None) -> Log:
    return Log(file, task, True, model, get_spec(task).condition)


def _of_another_benchmark(file: Path, first: Reply, task: str | None) -> Log:
    """Name the model and the benchmark of a host's log. VLMEvalKit has both in MODEL/.../MODEL_BENCHMARK.xlsx."""
    model = first.details.run.model if first.details.run else None
    if task and task != first.task and task not in file.stem and (advice := did_you_mean(task, known_names())):
        raise SpatialTasksError(f"There is no task named {task!r}. {advice}")
    group = group_of(file, first.task) if first.task else None
    if group and task in (None, group) and not is_a_whole_benchmark(str(first.task), environment.task_path()):
        return Log(file, group, False, model, subtask=first.task)
    if first.clues.position is not None:
        return Log(file, task or first.task or file.stem, False, model)
    candidates = (model, *(folder.name for folder in file.absolute().parents[:2]))
    model = next((name for name in candidates if name and file.stem.startswith(f"{name}_")), None)
    if not model:
        name = task or logged_name_in(file.stem, environment.task_path())
        ending = f"_{name}" if name and file.stem.endswith(f"_{name}") else "_"
        model = file.stem.rpartition(ending)[0] or None
    return Log(file, task or file.stem.removeprefix(f"{model}_"), False, model)


def _named_task(file: Path) -> str | None:
    """Return the task in a name such as MODEL_TASK.xlsx, or the older TASK.json."""
    return max((name for name in task_names() if f"_{file.stem}".endswith(f"_{name}")), key=len, default=None)


def _may_be_a_log(file: Path) -> bool:
    if _DERIVED.search(file.stem) or file.name in ("results.json", "status.json"):
        return False
    if file.suffix == ".xlsx":
        return True
    with reading(file) as opened:
        return bool(_FIELDS_OF_A_LOG.search(opened.read(1 << 16)))
