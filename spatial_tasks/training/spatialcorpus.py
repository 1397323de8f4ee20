"""List and fetch parts of SpatialCorpus, the training set of SpatialScore's authors, without its whole 74 GB archive.

The archive's layout is known from the authors' training code. No row of it has been seen: they are taken to be
Qwen-VL conversations, with their images' paths under `image`.
"""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipInfo

from spatial_tasks.data import hub
from spatial_tasks.data.archive import Archive, ArchiveError
from spatial_tasks.data.http import FetchError
from spatial_tasks.data.pins import Pin
from spatial_tasks.data.remotes import HubArchive
from spatial_tasks.errors import SpatialTasksError, did_you_mean, some
from spatial_tasks.files import storage
from spatial_tasks.files.json_lines import json_rows
from spatial_tasks.files.locations import cache_folder, relative_path
from spatial_tasks.files.outputs import write_text
from spatial_tasks.files.text import Row, reading

ARCHIVE = HubArchive("haoningwu/SpatialCorpus", Pin("SpatialCorpus.zip", "SPATIAL_TASKS_SPATIALCORPUS_REVISION"))
CAVEAT = (
    "No row of SpatialCorpus has been seen by this project, so its rows are read in the form that its authors' trainer "
    "takes. Its licence is not known to us: see its page on the Hub."
)
_ANNOTATIONS = re.compile(r"(?:^|/)SpatialCorpus_(\w+)\.json$")


def list_parts() -> list[dict[str, Any]]:
    with _opened() as archive:
        return [{"part": name, "annotation_bytes": member.file_size} for name, member in _parts(archive).items()]


def fetch_parts(names: Sequence[str], folder: Path, limit: int | None = None) -> list[dict[str, Any]]:
    """Write each part's rows as NAME.jsonl, with their images. What the folder has is not fetched again."""
    with _opened() as archive:
        parts = _parts(archive)
        if unknown := [name for name in names if name not in parts]:
            advice = did_you_mean(unknown[0], parts) or f"It has {some(parts, len(parts))}."
            raise SpatialTasksError(f"SpatialCorpus has no part {unknown[0]!r}. {advice}")
        return [_fetch(archive, name, parts[name], folder, limit) for name in dict.fromkeys(names)]


@contextmanager
def _opened() -> Iterator[Archive]:
    try:
        hub.require_reachable(ARCHIVE.repo)
        yield ARCHIVE.in_ranges(cache_folder("spatialcorpus"))
    except (FetchError, ArchiveError) as error:
        raise SpatialTasksError(
            f"Cannot read {ARCHIVE}: {error}. Run again once that is mended, since finished files are kept."
        ) from error
    except OSError as error:
        raise SpatialTasksError(
            f"Cannot write {error.filename}: {error.strerror}. Give --output another folder."
        ) from error


def _parts(archive: Archive) -> dict[str, ZipInfo]:
    found = {match[1]: member for member in archive.members() if (match := _ANNOTATIONS.search(member.filename))}
    if not found:
        raise ArchiveError("it has no SpatialCorpus_*.json, so its layout is not the one that we know")
    return dict(sorted(found.items()))


def _fetch(archive: Archive, name: str, member: ZipInfo, folder: Path, limit: int | None) -> dict[str, Any]:
    original = folder / ".annotations" / f"{name}.{member.CRC:08x}.json"
    if not original.is_file():
        archive.extract([member], lambda _, data: storage.write_whole(original, data))
    images, file, count = dict[ZipInfo, Path](), folder / f"{name}.jsonl", 0

    def lines() -> Iterator[str]:
        """Yield the rows, and then fetch their images, so that the file appears only once those are there."""
        nonlocal count
        with reading(original) as given:
            for where, row in islice(json_rows(given, member.filename), limit):
                members = [_member(archive, path, where) for path in _paths(row, where)]
                paths = [relative_path(one.filename) for one in members]
                images.update({one: folder / path for one, path in zip(members, paths, strict=True)})
                yield f"{json.dumps(row | {'image': paths})}\n"
                count += 1
        if absent := [one for one, path in images.items() if not path.is_file()]:
            archive.extract(absent, lambda one, data: storage.write_whole(images[one], data))

    write_text(lines(), file, "part of SpatialCorpus")
    size = sum(one.file_size for one in images)
    return {"part": name, "rows": count, "pictures": len(images), "bytes": size, "file": str(file)}


def _paths(row: Row, where: str) -> list[str]:
    given = row.get("image", row.get("images"))
    paths = [given] if isinstance(given, str) else given
    if not (isinstance(paths, list) and all(isinstance(path, str) for path in paths)):
        raise SpatialTasksError(
            f"{where} has no paths under `image`, only the fields {some(row, 10)}. Its form is not the one that we "
            "expected, so download the archive itself, and give that to `leaks`."
        )
    return paths


def _member(archive: Archive, path: str, where: str) -> ZipInfo:
    """Find an image by the longest end of its path that the archive has, since it may start on the authors' disk."""
    parts = [part for part in re.split(r"[/\\]", path) if part not in ("", ".")]
    ends = ("/".join(parts[start:]) for start in range(max(1, len(parts) - 1)))
    if not (member := next(filter(None, map(archive.find, ends)), None)):
        raise SpatialTasksError(f"{where} shows {path}, which the archive lacks. Use --limit to stop before that row.")
    return member
