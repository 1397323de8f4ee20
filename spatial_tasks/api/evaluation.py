"""`evaluate`: our tasks on a model in memory."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from spatial_tasks.api.asking import loaded_tasks, records_by_task
from spatial_tasks.api.study import Study
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.logs.finding import runs_of
from spatial_tasks.options import TaskOptions
from spatial_tasks.present.shortfalls import warn_of_shortfalls, why_void
from spatial_tasks.running.in_memory import DEFAULT_SEED, Asking
from spatial_tasks.running.processes import place


def evaluate(
    model: Any,
    tasks: str | Iterable[str],
    *,
    name: str,
    processor: Any = None,
    limit: int | None = None,
    output: str | os.PathLike[str] | None = None,
    batch_size: int | None = None,
    gen_kwargs: Mapping[str, Any] | None = None,
    sampling_seed: int = DEFAULT_SEED,
    **options: Any,
) -> Study:
    """Ask a model some tasks, and return the results. The model and the random generators are left as they were.

    `model` is a model of transformers with its `processor`, a wrapper of lmms-eval, or a function that takes a list of
    conversations and returns a list of replies. `name` is what tables call it. `limit`, `batch_size` and
    `gen_kwargs` are as lmms-eval's flags, and `sampling_seed` is its --seed. Further keywords are those of
    `TaskOptions`, such as `frames=8`.

    With `output`, the Records are saved in that folder, and a call that was stopped goes on where it was. Under
    accelerate or torchrun, call it in every process: they share the questions, and each gets the whole Study.
    """
    asking = Asking(name=name, limit=limit, batch_size=batch_size, gen_kwargs=gen_kwargs or {}, seed=sampling_seed)
    loaded = loaded_tasks(tasks, TaskOptions.from_environment(**options))
    by_task = records_by_task(model, processor, loaded, asking, Path(output).expanduser() if output else None)
    rank, _ = place()
    for records in by_task:
        if reason := why_void(records):
            raise SpatialTasksError(f"The evaluation failed: {reason}")
        if rank == 0:
            warn_of_shortfalls(records[0].task, records)
    return Study(
        runs_of(record for records in by_task for record in records), task_order=[task.spec.name for task in loaded]
    )
