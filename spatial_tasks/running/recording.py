"""Turn a reply into a Record that says what was really sent."""

import uuid
from importlib.metadata import version

from spatial_tasks.record import Record, RunInfo
from spatial_tasks.running.processes import gathered
from spatial_tasks.running.received import Received
from spatial_tasks.running.requests import Request
from spatial_tasks.running.shards import how_chosen
from spatial_tasks.scoring import score_reply
from spatial_tasks.tasks import Task


def new_run_id() -> str:
    """Return a random name for a command, which is the same in all of its processes."""
    return gathered(uuid.uuid4().hex[:8])[0]


def signed(run: RunInfo, task: Task, run_id: str) -> RunInfo:
    """Add what we know of a run, whichever model answered."""
    known = {"id": run_id, "version": version("spatial-tasks"), "media": task.media_digest}
    return run.model_copy(update=known | {"chosen": how_chosen(task)})


def record_of(task: Task, request: Request, received: Received, run: RunInfo) -> Record:
    return score_reply(
        request.item,
        received.text.strip(),
        task.origin,
        run=run,
        prompt=task.prompt(request.item).text,
        repeat=request.repeat,
        repeats=request.repeats,
        **received.details(),
    )
