"""Ask a model in memory some tasks, and make their Records."""

import re
import sys
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from spatial_tasks.catalog.specs import checked_names
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.files.outputs import write_records
from spatial_tasks.options import TaskOptions
from spatial_tasks.record import Details, Record
from spatial_tasks.run_key import key_of
from spatial_tasks.running.delivery import Delivery
from spatial_tasks.running.in_memory import Asking, FunctionInMemory, InMemory
from spatial_tasks.running.journal import check_folder
from spatial_tasks.running.processes import gathered, join_launched, place
from spatial_tasks.running.recording import new_run_id
from spatial_tasks.running.requests import Request, limited_rows
from spatial_tasks.running.reuse import Attempt, resumes
from spatial_tasks.running.seeds import random_state_kept
from spatial_tasks.running.shares import requests_in, shares
from spatial_tasks.running.task_run import TaskRun
from spatial_tasks.tasks import Task, load_task


def loaded_tasks(names: str | Iterable[str], options: TaskOptions) -> list[Task]:
    """Load tasks and suites by their names."""
    listed = checked_names([names] if isinstance(names, str) else names, options.task_path)
    if not listed:
        raise SpatialTasksError('No task was named. Give a list such as ["mmsi", "mmsi_blind"].')
    with random_state_kept():
        tasks = [load_task(name, options) for name in listed]
    for task in tasks:
        task.warn_of_options()
    return tasks


def records_by_task(
    model: Any, processor: Any, tasks: Sequence[Task], asking: Asking, output: Path | None
) -> list[list[Record]]:
    """Return the Records of each task, in every process. With an `output`, replies and Records are saved there."""
    with random_state_kept(), ExitStack() as stack:
        join_launched()
        held = _in_memory(model, processor, asking)
        stack.enter_context(held.in_use())
        folder = output / _file_name(asking.name) if output else None
        if folder:
            check_folder(folder, "`output`")
        run_id = new_run_id()
        runs = [_task_run(held, task, asking, folder, run_id) for task in tasks]
        for run in runs:
            stack.callback(run.close)
            run.reuse()
            run.ask()
            run.record()
    # No task is saved before all are asked, so that a call which is stopped goes on with all of its replies.
    for run in runs:
        if folder and run.is_first_process:
            write_records(run.records, folder / f"{run_id}_{run.task.spec.name}.jsonl")
    for run in runs:
        run.finish()
    gathered(None)  # Any process may read the folder next.
    return [run.records for run in runs]


def _in_memory(model: Any, processor: Any, asking: Asking) -> InMemory:
    """Tell which kind of model this is. A library that the caller has not imported cannot have made it."""
    torch = sys.modules.get("torch")
    if torch and isinstance(model, torch.nn.Module):
        from spatial_tasks.hosts.hf.in_memory import TransformersInMemory

        return TransformersInMemory(model, processor, asking)
    if processor is not None:
        raise SpatialTasksError("`processor` is only for a model of transformers. Leave it out.")
    if hasattr(model, "generate_until") and not isinstance(model, type):
        from spatial_tasks.hosts.lmms.in_memory import WrapperInMemory

        return WrapperInMemory(model, asking)
    if callable(model) and not isinstance(model, type):
        return FunctionInMemory(model, asking)
    raise SpatialTasksError(
        f"A {type(model).__name__} cannot be evaluated. Give a loaded model of transformers with its `processor`, a "
        "wrapper of lmms-eval, or a function from a list of conversations to a list of replies."
    )


def _task_run(held: InMemory, task: Task, asking: Asking, folder: Path | None, run_id: str) -> TaskRun:
    """Fetch the media of this process's share of a task, and set the model up for it."""
    rank, processes = place()
    rows = task.requests(task.selected_items())
    asked = [rows[row] for row in limited_rows(rows, asking.limit)]
    share = shares(task, asked, processes)[rank]
    requests = requests_in(share)
    task.prepare_media(task.media_paths(request.item for request in requests))
    model, settings = held.model_for(task, requests)
    delivery = Delivery(task, share, model, settings, asking.seed)
    if not folder:
        return TaskRun(delivery, run_id, None)
    attempt = Attempt(
        name=run_id,
        rank=rank,
        key=key_of(task.origin, Details(run=model.run_info([]))),
        selection=[Request(item).name for item in asked],
        sees_weights=False,  # More than its weights may have changed in memory, so some questions are asked again.
        is_sampled=delivery.is_sampled,
        folder=folder,
        resumes=resumes(),
    )
    return TaskRun(delivery, run_id, attempt)


def _file_name(name: str) -> str:
    return re.sub(r"[^\w.-]", "_", name.replace("/", "__")).strip(".")[:60] or "model"
