"""The facets of a run: everything recorded that bears on its replies. Files that differ in one are different runs."""

from collections.abc import Iterable, Mapping

from spatial_tasks.record import Details, Origin

SEEDS = ("seed", "--seed")
OF_THE_MODEL = ("path", "weights", "served")
LOCATED = (*OF_THE_MODEL, "images")
"""The facets that only some hosts and releases record, so that the lack of one means nothing."""


def facets_of(origin: Origin, details: Details) -> dict[str, str]:
    found: dict[str, object] = {}
    if run := details.run:
        seed = run.generation.get("seed", run.seed)  # Some wrappers take a seed of their own.
        found = {"model": run.model, "path": run.checkpoint, "weights": run.weights, "host": run.host}
        found |= {"served": run.served, "images": run.media}
        found |= {**run.arguments, **run.generation, "seed": seed, "--seed": run.seed if run.seed != seed else None}
    found |= {**origin.settings, "data": origin.data_revision}
    found |= {"repeats": details.repeats} if details.repeats > 1 else {}
    return {name: str(value) for name, value in found.items() if value is not None}


def differing(runs: Iterable[Mapping[str, str]]) -> list[str]:
    """Return the facets in which some of these runs differ."""
    runs = list(runs)
    return [
        name
        for name in dict.fromkeys(name for run in runs for name in run)
        if len({run.get(name) for run in runs if name in run or name not in LOCATED}) > 1
    ]
