"""The task that a run was asked, made again from its Records."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from spatial_tasks.benchmarks import Benchmark
from spatial_tasks.catalog.specs import get_spec
from spatial_tasks.conditions import get_condition
from spatial_tasks.data.http import offline
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.options import TaskOptions
from spatial_tasks.record import Origin, Record, fields_of
from spatial_tasks.tasks import Task, load_task


def benchmark_of(record: Record, options: TaskOptions) -> Benchmark:
    spec = get_spec(record.plain_task, options.task_path)
    if spec.benchmark != record.benchmark:
        raise SpatialTasksError(f"{spec.name} now names another benchmark than it did in this run.")
    return spec.served(options)


def options_for_media(record: Record) -> TaskOptions:
    """Return the options that give a run's images. A native video has the same frames as the images."""
    return replace(TaskOptions.of(record), video="frames").without_added_texts()


def task_of_records(first: Record, questions: Mapping[str, Record]) -> Task:
    """Return a task that shows a run's images. Its questions are these Records, so no annotations are read."""
    options = options_for_media(first)
    benchmark = benchmark_of(first, options)
    return Task(
        spec=get_spec(first.task, options.task_path),
        options=options,
        benchmark=benchmark,
        condition=get_condition(first.condition)(benchmark, list(questions.values())),
        origin=Origin(**fields_of(first, Origin)),
        items=dict(questions),
        matches_pin=None,
    )


def task_at_hand(record: Record) -> Task | None:
    """Return a run's task with all of its questions, if this machine has the very same ones."""
    with offline(), suppress(SpatialTasksError):
        task = load_task(record.task, TaskOptions.of(record))
        if task.origin.data_revision == record.data_revision:
            return task
    return None
