"""Read any folder of photos. With no annotations, they serve for homographies and point matching."""

from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path

from spatial_tasks.data.media_kinds import PHOTO_ENDINGS
from spatial_tasks.errors import SpatialTasksError, warn
from spatial_tasks.generate.sources.frames import Frame, PhotoSet

TERMS = "The images are copies of your own photos, and keep their terms. Check those before you share the corpus."
NOTES = ".generation"
PLAN = f"{NOTES}/plan.json"
"""This file marks a generated corpus, whose images are no photos."""
_OTHER_FORMATS = "apng avif exr gif hdr heic heif hif j2k jfif jp2 jpe jxl mpo pbm pgm pnm ppm psd tga"
_RAW_FORMATS = "3fr arw cr2 cr3 crw dng iiq nef nrw orf pef raf raw rw2 sr2 srw x3f"
_UNREAD_ENDINGS = {f".{name}" for name in f"{_OTHER_FORMATS} {_RAW_FORMATS}".split()}


def read(folder: Path, images: Path | None = None) -> PhotoSet:
    closed: list[Path] = []
    files = list(_files(folder, closed)) if folder.is_dir() else []
    photos = sorted(file for file in files if file.suffix.lower() in PHOTO_ENDINGS)
    notes = [*_about_other_formats(files, photos), *_about_closed(closed)]
    if not photos:
        problem = f"{folder} is no folder with photos in it. They may end in {', '.join(PHOTO_ENDINGS)}."
        raise SpatialTasksError(" ".join([problem, *notes]))
    for note in notes:
        warn(note)
    return PhotoSet(TERMS, [Frame(photo.relative_to(folder).as_posix(), photo) for photo in photos])


def _files(folder: Path, closed: list[Path]) -> Iterator[Path]:
    """Yield each file once, and add what cannot be opened to `closed`.

    Links wait until last, so that a photo goes by its own path where it has one.
    """
    waiting = deque([folder])
    seen = set(folder.resolve().parents)  # A link to one of these would bring in all that is beside the folder.
    while waiting:
        path = waiting.popleft()
        try:
            target = path.resolve(strict=True)
            if target in seen:
                continue
            seen.add(target)
            if path.is_file():
                yield path
            elif path.is_dir() and not (path / PLAN).exists():
                for entry in sorted(path.iterdir()):
                    if entry.name.startswith((".", "__MACOSX")):
                        continue
                    if entry.is_symlink():
                        waiting.append(entry)
                    else:
                        waiting.appendleft(entry)
        except (OSError, RuntimeError):  # Before Python 3.13, a link to itself raises a RuntimeError.
            closed.append(path)


def _about_other_formats(files: Sequence[Path], photos: Sequence[Path]) -> Iterator[str]:
    """Tell of the photos that cannot be read, unless a copy that can is beside them."""
    stems = {photo.with_suffix("") for photo in photos}
    others = sorted(file for file in files if file.suffix.lower() in _UNREAD_ENDINGS)
    if unread := [file for file in others if file.with_suffix("") not in stems]:
        endings = ", ".join(sorted({file.suffix.lower() for file in unread}))
        yield (
            f"Photos in formats that cannot be read ({endings}) are left out: {len(unread):,}, such as {unread[0]}. "
            "Convert them to JPEG or PNG, as ImageMagick's `mogrify -format jpg FILES` does."
        )


def _about_closed(closed: Sequence[Path]) -> Iterator[str]:
    if closed:
        yield (
            f"Links and folders that cannot be opened are left out: {len(closed):,}, such as {closed[0]}. "
            "Check where they lead, and that you may read them."
        )
