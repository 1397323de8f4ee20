"""Where a user's own questions are, and the images that go with them."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from spatial_tasks.data import http, hub
from spatial_tasks.data.files import Files
from spatial_tasks.data.image_files import StoredImage
from spatial_tasks.data.local import Found, LocalCopy
from spatial_tasks.data.media import Combined, MediaFiles
from spatial_tasks.data.media_kinds import check_name, has_frames
from spatial_tasks.data.row_images import RowImages, images_in
from spatial_tasks.data.video import Sampling
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.files.locations import cache_folder
from spatial_tasks.files.parquet import parquet_rows
from spatial_tasks.files.rows import file_rows
from spatial_tasks.files.storage import samples_of
from spatial_tasks.files.text import clean_id

EMBEDDED = "row:"  # No file's path has a colon in its first part.
_ON_HUB = re.compile(r"hf://datasets/([^/@]+/[^/@]+)(?:@([^/]+))?/?")
_SAMPLES = 4


class QuestionFiles(NamedTuple):
    folder: Path
    """Where media paths start from."""
    paths: list[Path]


def embedded(id_: str, number: int | None = None) -> str:
    """Return the media path of all the images in a row, or of one of them."""
    return f"{EMBEDDED}{id_}:{'' if number is None else number}"


def locate(source: str) -> QuestionFiles:
    """Find the files of questions that `items` in a task file stands for."""
    place = _download(source) if source.startswith("hf://") else Path(source)
    if place.is_file():
        return QuestionFiles(place.parent, [place])
    found = sorted(
        file for form in ("parquet", "jsonl") for folder in ("", "data/") for file in place.glob(f"{folder}*.{form}")
    )
    if not found:
        raise SpatialTasksError(f"There is no Parquet or JSONL file at {source}. Mend `items` in the task's YAML.")
    test_files = [file for file in found if file.name.startswith("test")]
    return QuestionFiles(place, test_files or found)


def _download(source: str) -> Path:
    if not (match := _ON_HUB.fullmatch(source)):
        raise SpatialTasksError(f"`items` is {source}. Write a Hub data set as hf://datasets/OWNER/NAME@REVISION.")
    repo, revision, offline = match[1], match[2], bool(http.why_offline())

    try:
        if not offline:
            http.spend(source, lambda: hub.uncached_size(repo, revision))
        return Path(hub.api().snapshot_download(repo, repo_type="dataset", revision=revision, local_files_only=offline))
    except http.OverAllowanceError:
        raise
    except Exception as error:  # The types depend on which HTTP library this version of the client uses.
        raise SpatialTasksError(
            f"Cannot fetch {source}: {http.fetch_error(error)}. Check its name and HF_TOKEN, or give `items` a copy."
        ) from error


class _OwnRows(RowImages):
    remedy = "Add the images, or mend `n_images`."

    def __init__(self, files: list[Path]) -> None:
        self._tables, self.where = [file for file in files if file.suffix != ".jsonl"], str(files[0].parent)
        identity = " ".join(Found(file).identity() for file in self._tables)
        self.cache = cache_folder("items") / "rows" / hashlib.sha256(identity.encode()).hexdigest()[:16]

    def place(self, path: str) -> tuple[str, slice]:
        id_, _, number = path.removeprefix(EMBEDDED).rpartition(":")
        return id_, slice(int(number), int(number) + 1) if number else slice(None)

    def bundle_name(self, id_: str) -> str:
        return f"{hashlib.sha256(id_.encode()).hexdigest()[:32]}.zip"

    def rows_with(self, ids: set[str]) -> Iterator[tuple[str, list[bytes]]]:
        for table in self._tables:
            if table.suffix == ".parquet":
                read = partial(parquet_rows, table, str(table))
                has_some = ids.intersection(clean_id(row["id"]) for _, row in read(lambda name: name == "id"))
                rows = read(lambda name: name in ("id", "images"), at_a_time=8) if has_some else iter(())
            else:
                rows = file_rows(table, ("index", "image"))
            for _, row in rows:
                if (id_ := clean_id(row.get("index", row.get("id")))) in ids:
                    yield id_, images_in(row.get("images") or row.get("image"))


class NamedFiles(MediaFiles):
    """Files whose names say which of them are videos."""

    def _has_frames(self, path: str, found: Found) -> bool:
        check_name(found)
        return has_frames(found)


class OwnMedia(Combined):
    """Files beside the questions, and images inside their rows. A photo is shown as its owner sees it: upright."""

    def __init__(self, questions: QuestionFiles, sampling: Sampling) -> None:
        folder, files = questions
        self._tables = [file for file in files if file.suffix != ".jsonl"]
        self._files = Files(LocalCopy("items", folder, other_zips=["*"]), None)
        super().__init__(EMBEDDED, _OwnRows(files), NamedFiles(self._files, sampling=sampling))

    def digest(self, paths: Iterable[str]) -> str | None:
        paths = sorted(set(paths))
        found = self._files.at_hand(path for path in paths if not path.startswith(EMBEDDED))
        files = list(dict.fromkeys(one.path for one in found.values()))
        if any(path.startswith(EMBEDDED) for path in paths):
            files += self._tables
        digest = hashlib.sha256()
        for file in files:
            digest.update(b"%d" % file.stat().st_size + samples_of(file, _SAMPLES))
        return digest.hexdigest()[:8] if files else None

    def stored(self, path: str) -> list[StoredImage]:
        return [replace(image, follows_exif=True) for image in super().stored(path)]
