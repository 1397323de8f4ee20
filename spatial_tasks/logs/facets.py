"""A run's key as one mapping. `spatial_tasks.run_key` has the same by parts."""

from collections.abc import Iterable, Mapping

from spatial_tasks import run_key
from spatial_tasks.record import Details, Origin

OF_THE_MODEL = ("path", "weights", "served")


def facets_of(origin: Origin, details: Details) -> dict[str, str]:
    return run_key.key_of(origin, details).settings()


def differing(runs: Iterable[Mapping[str, str]]) -> list[str]:
    return run_key.differing(run_key.RunKey(run, {}, {}) for run in runs)
