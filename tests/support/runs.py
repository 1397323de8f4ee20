"""Files of replies, made without a host."""

import hashlib
from itertools import cycle

from spatial_tasks.files.outputs import write_records
from spatial_tasks.item import Item
from spatial_tasks.record import Origin, RunInfo
from spatial_tasks.scoring import score_reply
from spatial_tasks.tasks import load_task

FAILED = "[LMMS_EVAL_REQUEST_FAILED after 5 retries] timeout"
HOSTILE = (
    "=cmd|'x'!A0 </script><img src=x onerror=alert(1)> [a](javascript:x) \\input{x} 100% & $_# | **b** {{7*7}}\n\x1b[2J"
)


def right_at(share, salt=""):
    """Right on about that share of the questions, and a higher share takes in every question of a lower one."""

    def reply(item):
        return item.target if hashlib.sha256(f"{salt}{item.id}".encode()).digest()[0] < 256 * share else "No idea."

    return reply


def write_run(
    path, task, reply=lambda item: item.target, *, model=None, limit=None, ids=None, size=None, run=None, **generation
):
    """`limit` and `ids` choose questions, `size` repeats them until there are that many, and `run` is recorded."""
    task = load_task(task)
    items, origin = list(task.items.values()), task.origin
    if size:
        copies = zip(range(size), cycle(items))
        items = [item.model_copy(update={"id": str(n), "cluster": str(n)}) for n, item in copies]
        origin = origin.model_copy(update={"task_size": size})
    info = RunInfo(**{"model": model or path.stem, "host": "lmms-eval", "generation": generation} | (run or {}))
    requests = task.requests([item for item in items if ids is None or item.id in ids][:limit])
    write_records([score_reply(i, reply(i), origin, prompt=task.prompt(i).text, run=info) for i in requests], path)
    return path


def counting_question(task, number, test_seed=None):
    """A made-up question, which shares its scene with one other. A generated one's id names its test seed."""
    scene = f"{task}{'' if test_seed is None else test_seed}-{number // 2}"
    return Item(
        id=f"{scene}/{number}",
        question=f"How many chairs are in view {number}?",
        kind="count",
        gold=1 + number % 3,
        grading="exact",
        media=(f"{scene}.jpg",),
        cluster=scene,
        categories={"room": "hall" if number % 4 else "attic"},
    )


def write_outcomes(
    path, model, task, outcomes, *, size=None, condition=None, test_seed=None, items=None, origin=None, **run
):
    """Write a run of a made-up task of `size` questions. An outcome is 1, 0, or None for a failed request.

    `origin` and `run` are further fields of its Records.
    """
    origin = Origin(
        task=f"{task}_{condition}" if condition else task,
        task_version=1,
        task_size=size or len(outcomes),
        benchmark="items",
        condition=condition,
        data_revision="made-up" if test_seed is None else f"seed-{test_seed}:generator-1:{test_seed:08x}",
    ).model_copy(update=origin)
    items = items or [counting_question(task, number, test_seed) for number in range(len(outcomes))]
    info = RunInfo(model=model, host="lmms-eval", **run)
    records = []
    for item, outcome in zip(items, outcomes, strict=True):
        reply = {1: item.target, 0: "9", None: FAILED}[outcome]
        records.append(score_reply(item, reply, origin, prompt=item.question, run=info))
    write_records(records, path)
    return path
