"""Read any folder of photos. With no annotations, they serve for homographies and point matching."""

from pathlib import Path

from spatial_tasks.data.media_kinds import PHOTO_ENDINGS
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.generate.sources.frames import Frame, PhotoSet

TERMS = "The images are copies of your own photos, and keep their terms. Check those before you share the corpus."
NOTES = ".generation"
PLAN = f"{NOTES}/plan.json"
"""This file marks a generated corpus, whose images are no photos."""


def read(folder: Path, images: Path | None = None) -> PhotoSet:
    paths = sorted(path.relative_to(folder) for path in folder.rglob("*") if path.suffix.lower() in PHOTO_ENDINGS)
    shown = (path for path in paths if not any(part.startswith((".", "__MACOSX")) for part in path.parts))
    corpora = {plan.parents[1].relative_to(folder) for plan in folder.rglob(PLAN)}
    shown = (path for path in shown if corpora.isdisjoint(path.parents))
    if not (frames := [Frame(path.as_posix(), folder / path) for path in shown if (folder / path).is_file()]):
        raise SpatialTasksError(f"{folder} is no folder with photos in it. They may end in {', '.join(PHOTO_ENDINGS)}.")
    return PhotoSet(TERMS, frames)
