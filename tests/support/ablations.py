"""A folder of made-up runs that differ in their settings."""

from spatial_tasks import load_runs
from support.runs import write_outcomes

SIZE = 40


def clips(**settings):
    """The settings that a video task records."""
    return {"frames": 30, "timestamps": False} | settings


class Ablation:
    def __init__(self, folder):
        self.folder, self.paths = folder, []

    def add(self, task, right, settings=None, *, model="m", asked=SIZE, benchmark="items", **fields):
        """Write a run that has its first `right` questions right."""
        path, outcomes = self.folder / f"{len(self.paths):03}.jsonl", ([1] * right + [0] * SIZE)[:asked]
        origin = {"settings": settings or {}, "benchmark": benchmark}
        self.paths.append(write_outcomes(path, model, task, outcomes, size=SIZE, origin=origin, **fields))

    def study(self):
        return load_runs(self.folder)
