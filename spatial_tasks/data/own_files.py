"""Where a user's own questions are, and the pictures that go with them."""

import hashlib
import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from spatial_tasks.data import http, hub, storage
from spatial_tasks.data.bundles import read_bundle, write_bundle
from spatial_tasks.data.image_files import StoredImage, corrupt
from spatial_tasks.data.images import ImageError, check_image
from spatial_tasks.data.local import Found
from spatial_tasks.data.locations import cache_folder
from spatial_tasks.data.media import FileSource, Inspection, Media, MediaFiles
from spatial_tasks.errors import SpatialTasksError, some
from spatial_tasks.tabular.parquet import images_in, parquet_rows
from spatial_tasks.tabular.text import clean_id

_EMBEDDED = re.compile(r"row:(.*):(\d*)", re.DOTALL)  # No file's path has a colon in its first part.
_ON_HUB = re.compile(r"hf://datasets/([^/@]+/[^/@]+)(?:@([^/]+))?/?")
_VIDEOS = (".mp4", ".mkv", ".mov", ".avi", ".webm", ".mpg", ".mpeg")


def embedded(id_: str, number: int | None = None) -> str:
    """The media path of all the images in a Parquet row, or of one of them."""
    return f"row:{id_}:{'' if number is None else number}"


def is_video(path: str) -> bool:
    return path.lower().endswith(_VIDEOS)


def locate(source: str) -> tuple[Path, list[Path]]:
    """The folder that media paths start from, and the files of questions."""
    place = _download(source) if source.startswith("hf://") else Path(source)
    if place.is_file():
        return place.parent, [place]
    found = sorted(
        file for form in ("parquet", "jsonl") for folder in ("", "data/") for file in place.glob(f"{folder}*.{form}")
    )
    if not found:
        raise SpatialTasksError(f"There is no Parquet or JSONL file at {source}. Mend `items` in the task's YAML.")
    return place, [file for file in found if file.name.startswith("test")] or found


def _download(source: str) -> Path:
    if not (match := _ON_HUB.fullmatch(source)):
        raise SpatialTasksError(f"`items` is {source}. Write a Hub data set as hf://datasets/OWNER/NAME@REVISION.")
    download: Any = partial(hub.api().snapshot_download, match[1], repo_type="dataset", revision=match[2])
    try:
        if not (offline := bool(http.why_offline())):
            http.spend(source, lambda: sum(file.file_size for file in download(dry_run=True) if file.will_download))
        return Path(download(local_files_only=offline))
    except http.OverAllowanceError:
        raise
    except Exception as error:  # The types depend on which HTTP library this version of the client uses.
        raise SpatialTasksError(
            f"Cannot fetch {source}: {http.fetch_error(error)}. Check its name and HF_TOKEN, or give `items` a copy."
        ) from error


class _Folder(FileSource):
    def __init__(self, folder: Path) -> None:
        self._folder, self.cache = folder, cache_folder("items")

    def at_hand(self, paths: Iterable[str]) -> dict[str, Found]:
        return {path: Found(file) for path in paths if (file := self._folder / path).is_file()}

    def obtain(self, paths: Iterable[str]) -> dict[str, Found]:
        found = self.at_hand(wanted := sorted(set(paths)))
        if missing := [path for path in wanted if path not in found]:
            raise SpatialTasksError(
                f"Missing media: {some(missing)}. Put the files in {self._folder}, or mend `media`."
            )
        return found


class OwnMedia(Media):
    """Files beside the questions, and images inside Parquet rows, which are unpacked into the cache."""

    def __init__(self, folder: Path, files: list[Path]) -> None:
        self._loose = MediaFiles(_Folder(folder), is_video)
        self._tables = [file for file in files if file.suffix == ".parquet"]
        identity = " ".join(Found(file).identity() for file in self._tables)
        self._cache = cache_folder("items") / "rows" / hashlib.sha256(identity.encode()).hexdigest()[:16]

    def prepare(self, paths: Iterable[str]) -> None:
        wanted = set(paths)
        self._loose.prepare(path for path in wanted if not _EMBEDDED.fullmatch(path))
        inspection = self.inspect(filter(_EMBEDDED.fullmatch, wanted))
        if inspection.missing:
            raise SpatialTasksError(f"Missing media: {some(inspection.missing)}. Add the images, or mend `n_images`.")
        if inspection.unreadable:
            raise corrupt(inspection.unreadable)

    def inspect(self, paths: Iterable[str]) -> Inspection:
        matches = {path: _EMBEDDED.fullmatch(path) for path in sorted(set(paths))}
        inspection = self._loose.inspect(path for path, match in matches.items() if not match)
        self._unpack({match[1] for match in matches.values() if match})
        for match in filter(None, matches.values()):
            if not (images := self._images(match)):
                inspection.missing.append(f"the images of id {match[1]}")
            try:
                for image in images:
                    check_image(image)
            except ImageError as error:
                inspection.unreadable.append(f"an image of id {match[1]} in {self._tables[0].parent} ({error})")
        return inspection

    def stored(self, path: str) -> list[StoredImage]:
        if not (match := _EMBEDDED.fullmatch(path)):
            return self._loose.stored(path)
        if not (images := self._images(match)):
            self.prepare([path])
            images = self._images(match)
        return [StoredImage(image, f"an image of id {match[1]} in {self._tables[0].parent}") for image in images]

    def _images(self, match: re.Match[str]) -> list[bytes]:
        images = read_bundle(self._bundle(match[1])) or []
        return images[int(match[2]) : int(match[2]) + 1] if match[2] else images

    def _bundle(self, id_: str) -> Path:
        name = f"{hashlib.sha256(id_.encode()).hexdigest()[:32]}.zip"
        return (self._cache if (self._cache / name).is_file() else storage.writable(self._cache)) / name

    def _unpack(self, ids: set[str]) -> None:
        if not (ids := {id_ for id_ in ids if read_bundle(self._bundle(id_)) is None}):
            return
        with storage.writing_to(storage.writable(self._cache)):
            ids = {id_ for id_ in ids if read_bundle(self._bundle(id_)) is None}
            for table in self._tables:
                if ids.isdisjoint(clean_id(row["id"]) for _, row in parquet_rows(table, lambda name: name == "id")):
                    continue
                for _, row in parquet_rows(table, lambda name: name in ("id", "images"), at_a_time=8):
                    if (id_ := clean_id(row["id"])) in ids:
                        write_bundle(self._bundle(id_), images_in(row.get("images")))
