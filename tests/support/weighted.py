"""Runs of a made-up benchmark whose categories count equally, nested as CV-Bench's are."""

from spatial_tasks.files.outputs import write_records
from spatial_tasks.item import Item
from spatial_tasks.record import Origin, RunInfo
from spatial_tasks.scoring import score_reply

SOURCES = {"ade": ("2D", 20), "coco": ("2D", 4), "omni": ("3D", 16)}
"""Each one's type and number of questions. They have a quarter, a quarter and half of the weight."""
OPTIONS = {"A": "near", "B": "far", "C": "above", "D": "below"}


def questions():
    """Those of omni have two options and the gold B. The others have four, and A. Ten scenes span the sources."""
    return [
        Item(
            id=f"{source}{number}",
            question="Where is it?",
            kind="choice",
            options=dict(list(OPTIONS.items())[: 2 if source == "omni" else 4]),
            gold="B" if source == "omni" else "A",
            cluster=f"scene{number % 10}",
            categories={"type": kind, "source": source},
        )
        for source, (kind, size) in SOURCES.items()
        for number in range(size)
    ]


def records(right, *, model="m", seed=None, items=None, wrong=None, **origin):
    """A run that is right on the questions whose ids start with one of `right`."""
    fields = {"task": "depth", "task_version": 1, "task_size": 40, "benchmark": "items", "data_revision": "made-up"}
    origin = Origin(**fields | {"weighting": ("type", "source")} | origin)
    run = RunInfo(model=model, host="lmms-eval", seed=seed)

    def reply(item):
        return item.gold if item.id.startswith(right) else wrong or {"A": "B"}.get(item.gold, "A")

    return [score_reply(item, reply(item), origin, prompt=item.question, run=run) for item in items or questions()]


def write(folder, found):
    path = folder / f"{found[0].run.model}-{found[0].task}-{found[0].run.seed}.jsonl"
    write_records(found, path)
    return path
