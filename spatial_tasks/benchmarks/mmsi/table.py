"""A table that holds its images in its rows, as Parquet or as base64 in TSV.

The questions are read without the images. Of a Parquet file on the Hub, only their columns are downloaded.
"""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spatial_tasks.data import hub
from spatial_tasks.data.http import Download, FetchError, RangesUnsupportedError
from spatial_tasks.data.hub import HubFile
from spatial_tasks.data.local import Found, LocalCopy
from spatial_tasks.data.ranges import RemoteFile
from spatial_tasks.data.row_images import RowImages, images_in
from spatial_tasks.errors import SpatialTasksError, some
from spatial_tasks.files import storage
from spatial_tasks.files.delimited import table_rows
from spatial_tasks.files.locations import cache_folder, relative_path
from spatial_tasks.files.parquet import opened_parquet
from spatial_tasks.files.storage import checksum
from spatial_tasks.files.text import Row, clean_id

_NOT_TEXT = ("images", "image", "thought")


@dataclass(frozen=True)
class TableFiles:
    parquet: HubFile
    sha256: str
    tsv: str
    tsv_md5: str


class EmbeddedTable(RowImages):
    """A media path is a row's id, and stands for all of that row's images."""

    remedy = "Replace it with the authors' file, or move it away to have that fetched."

    def __init__(self, local: LocalCopy, files: TableFiles) -> None:
        self._files, self._local = files, local
        parquet = local.find(files.parquet.path)
        self._own = parquet or local.find(files.tsv)
        self._is_tsv = bool(self._own and not parquet)
        source = hashlib.sha256(self._own.identity().encode()).hexdigest()[:16] if self._own else files.parquet.revision
        self.cache = cache_folder(local.benchmark) / "rows" / source
        copies = (copy for copy in files.parquet.copies() if hub.etag_of(copy) == files.sha256)
        self._downloaded = next(copies, self.cache / files.parquet.path)
        self.where = self._own.where if self._own else str(files.parquet)
        self.is_at_hand = bool(self._own) or self._downloaded.is_file()

    def rows(self) -> list[Row]:
        """Return the rows without images, and without the annotators' reasoning."""
        return self._kept("questions.json", lambda name: name not in _NOT_TEXT)

    def thoughts(self) -> dict[str, str]:
        """Return how the benchmark's annotators reached each answer, by id. It never enters a prompt for the model."""
        rows = self._kept("thoughts.json", lambda name: name in ("id", "index", "thought"))
        return {clean_id(row.get("id", row.get("index"))): row["thought"] for row in rows if row.get("thought")}

    def _kept(self, name: str, is_wanted: Callable[[str], bool]) -> list[Row]:
        if self._own:
            return self._text_rows(is_wanted)
        kept = self.cache / name
        rows = _read_json(kept)
        if rows is not None:
            return rows
        with self._fetching(), storage.writing_to(self.cache):
            rows = _read_json(kept)  # Another process may have held the lock to write it.
            if rows is None:
                rows = self._text_rows(is_wanted)
                storage.write_whole(kept, json.dumps(rows).encode())
        return rows

    def matches_pin(self) -> bool:
        """Check the user's file. It is large, so a match is remembered for as long as the file stays as it is."""
        verified = self.cache / "verified"
        if not self._own or verified.is_file():
            return True
        with self._own.open() as file:
            found = checksum(file, "md5" if self._is_tsv else "sha256")
        if found != (self._files.tsv_md5 if self._is_tsv else self._files.sha256):
            return False
        with suppress(storage.CacheError), storage.writing_to(self.cache):
            verified.touch()
        return True

    def survey(self, paths: Iterable[str] | None) -> list[Download]:
        if self.is_at_hand or (paths is not None and not self.packed(paths)):
            return []
        with self._fetching():
            return [Download(self.where, self._files.parquet.info().size, is_exact=False)]

    def place(self, path: str) -> tuple[str, slice]:
        return path, slice(None)

    def bundle_name(self, id_: str) -> str:
        return f"images/{relative_path(id_)}.zip"

    def unpack(self, paths: list[str]) -> None:
        if self.packed(paths):
            with self._fetching():
                super().unpack(paths)

    def _text_rows(self, is_wanted: Callable[[str], bool]) -> list[Row]:
        if self._is_tsv:
            return [{name: cell for name, cell in row.items() if is_wanted(name)} for row in self._tsv_rows()]
        with self._parquet() as table:
            columns = list(filter(is_wanted, table.schema_arrow.names))
            return list(table.read(columns, use_threads=False).to_pylist())

    def rows_with(self, ids: set[str]) -> Iterator[tuple[str, list[bytes]]]:
        if self._is_tsv:
            for row in self._tsv_rows():
                if (id_ := clean_id(row["index"])) in ids:
                    yield id_, images_in(row["image"])
            return
        with self._parquet() as table:
            found = (table.read_row_group(n, ["id"], use_threads=False)["id"] for n in range(table.num_row_groups))
            groups = [n for n, column in enumerate(found) if ids.intersection(map(clean_id, column.to_pylist()))]
            is_most = 2 * len(groups) > table.num_row_groups
        with self._parquet(whole=is_most) as table:
            for batch in table.iter_batches(8, groups, ["id", "images"], use_threads=False):
                for row in batch.to_pylist():
                    id_ = clean_id(row["id"])
                    is_remote = not (self._own or self._downloaded.is_file())
                    if id_ in ids or is_remote:  # What came over the network is kept, wanted or not.
                        yield id_, images_in(row["images"])

    def _tsv_rows(self) -> Iterator[Row]:
        assert self._own
        with self._own.open() as file:
            yield from (row for _, row in table_rows(file, self.where, ("index", "image", "question", "answer")))

    @contextmanager
    def _parquet(self, *, whole: bool = False) -> Iterator[Any]:
        """Call with the cache's lock held, unless the file is the user's own."""
        found = self._own or (Found(self._downloaded) if self._downloaded.is_file() else None)
        where = found.where if found else self.where
        with found.open() if found else self._remote(whole) as file, opened_parquet(file, where) as table:
            if lacking := {"id", "images"}.difference(table.schema_arrow.names):
                raise SpatialTasksError(f"{where} has no column named {some(sorted(lacking))}. {self.remedy}")
            yield table

    def _remote(self, whole: bool) -> Any:
        file = self._files.parquet
        info = file.info()
        # Where neither the ETag nor the listing vouches for it, only the whole file can show what it is.
        if not whole and (info.etag == self._files.sha256 or file.listed_sha256() == self._files.sha256):
            with suppress(RangesUnsupportedError):
                return RemoteFile(file, info, tail=64 << 10)
        file.download(self._downloaded, self._files.sha256)
        return self._downloaded.open("rb")

    @contextmanager
    def _fetching(self) -> Iterator[None]:
        try:
            if not self.is_at_hand:
                hub.require_reachable(self._files.parquet.repo)
            yield
        except FetchError as error:
            advice = self._local.advice(f"{self._files.parquet.path} or {self._files.tsv}")
            raise SpatialTasksError(
                f"Cannot fetch {self._files.parquet}: {error}. Run again once that is mended, or {advice}."
            ) from error


def _read_json(path: Path) -> list[Row] | None:
    try:
        return list(json.loads(path.read_bytes()))
    except (OSError, ValueError):
        return None
