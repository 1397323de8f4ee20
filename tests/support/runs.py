"""Files of replies, made without a host."""

import hashlib

from spatial_tasks.logs.saving import write_records
from spatial_tasks.record import RunInfo
from spatial_tasks.scoring import score_reply
from spatial_tasks.tasks import load_task

FAILED = "[LMMS_EVAL_REQUEST_FAILED after 5 retries] timeout"


def right_at(share):
    """Right on about that share of the questions, and a higher share takes in every question of a lower one."""
    return lambda item: item.target if hashlib.sha256(item.id.encode()).digest()[0] < 256 * share else "No idea."


def write_run(path, task, reply=lambda item: item.target, *, model=None, limit=None, **generation):
    task = load_task(task)
    run = RunInfo(model=model or path.stem, host="lmms-eval", generation=generation)
    items = task.requests(list(task.items.values())[:limit])
    write_records([score_reply(i, reply(i), task.origin, prompt=task.prompt(i).text, run=run) for i in items], path)
    return path
