"""What users call from Python: write a corpus, or go through its questions without writing it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.training.corpus.examples import Example
from spatial_tasks.training.corpus.family_names import FamilyName
from spatial_tasks.training.corpus.parts import RENDERED
from spatial_tasks.training.corpus.plan import Plan
from spatial_tasks.training.corpus.writing import generate


def generate_corpus(
    output: str | Path,
    n: int,
    *,
    format: str = "items",
    seed: int = 0,
    families: str | Sequence[FamilyName] = (),
    level: int = 1,
    video: bool = False,
    frames: int | None = None,
    twins: bool = False,
    reasoning: bool = False,
    geometry: bool = False,
    validation: float = 0,
    source: str = RENDERED,
    images: str | Path | None = None,
    skip_bad: bool = False,
    shard: str = "0/1",
    processes: int | None = None,
) -> dict[str, Any]:
    """Write a corpus of `n` rows, or go on with one. Return what `spatial-tasks generate --json` prints.

    The keywords are that command's options. `families` may also hold functions of your own.
    """
    if processes is not None and processes < 1:
        raise SpatialTasksError(f"processes is {processes}. Give 1 or more, or None for one on each core.")
    asked = {"level": level, "video": video, "frames": frames, "twins": twins, "validation": validation}
    plan = _plan(n, seed, source, families, images, skip_bad, **asked, reasoning=reasoning, geometry=geometry)
    return generate(plan, Path(output).expanduser(), format, shard=shard, processes=processes)


def generated_questions(
    n: int,
    *,
    seed: int = 0,
    families: str | Sequence[FamilyName] = (),
    level: int = 1,
    video: bool = False,
    frames: int | None = None,
    twins: bool = False,
    source: str = RENDERED,
    images: str | Path | None = None,
    skip_bad: bool = False,
) -> Iterator[Example]:
    """Yield the rows of the corpus that has these arguments, in its order. No image is drawn until it is asked for."""
    plan = _plan(n, seed, source, families, images, skip_bad, level=level, video=video, frames=frames, twins=twins)
    return (Example(made) for part in range(plan.parts) for made in plan.questions(part))


def _plan(
    n: int,
    seed: int,
    source: str,
    families: str | Sequence[FamilyName],
    images: str | Path | None,
    skip_bad: bool,
    **options: Any,
) -> Plan:
    names: list[FamilyName] = []
    for given in [families] if isinstance(families, str) or callable(families) else families:
        names += filter(None, map(str.strip, given.split(","))) if isinstance(given, str) else [given]
    return Plan(n, seed, source, tuple(names), Path(images).expanduser() if images else None, skip_bad, **options)
