"""A corpus's folder: where its files go, and our notes of what it is for and which parts it has."""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from spatial_tasks.errors import SpatialTasksError, some, warn
from spatial_tasks.files.storage import replacing, sha256_of, write_whole
from spatial_tasks.generate.sources.photos import NOTES, PLAN
from spatial_tasks.training.corpus.encoding import SideFiles
from spatial_tasks.training.corpus.formats import Format
from spatial_tasks.training.corpus.lengths import Lengths
from spatial_tasks.training.corpus.parts import TRAIN, VALIDATION, CorpusPart

CARD = "README.md"
CONTACT_SHEET = "README-contact-sheet.jpg"
"""With this name, `leaks` does not take it for an image to train on."""
SPLIT_FOLDERS = {TRAIN: "data", VALIDATION: VALIDATION}
UNFINISHED = "It is not finished"
_CARD_START = b"---\npretty_name: Generated spatial questions\n"
_HUBS_MOST_ENTRIES = 10_000


class PartNote(NamedTuple):
    families: dict[str, int]
    """How many rows each has."""
    lengths: Lengths | None
    """None for a part that an earlier release wrote, which did not measure them."""

    @property
    def rows(self) -> int:
        return sum(self.families.values())


@dataclass(frozen=True)
class CorpusFolder:
    path: Path
    form: Format

    @property
    def notes(self) -> Path:
        return self.path / NOTES

    def lock(self) -> FileLock:
        return FileLock(self.notes / "lock")

    def file(self, part: CorpusPart) -> Path:
        return self.path / SPLIT_FOLDERS[part.split] / f"{part.split}-{part.number:05}.{self.form.suffix}"

    def side_files(self, part: CorpusPart) -> SideFiles | None:
        if not self.form.has_side_files(part):
            return None
        below = "videos" if part.frames else "images"
        if self._by_part.is_file():
            below += f"/{part.number:05}"
        return SideFiles(self.path, below, self.notes / f"pictures-{part.number:05}")

    def write_note(self, part: CorpusPart, families: dict[str, int], lengths: Lengths) -> None:
        write_whole(self._note(part), json.dumps({"families": families, "lengths": lengths._asdict()}).encode())

    def finished(self, part: CorpusPart) -> PartNote | None:
        """Return a part's note, unless the part or any of its images and videos is missing."""
        if not self._note(part).is_file():
            return None
        fields = json.loads(self._note(part).read_bytes())
        if isinstance(fields.get("families"), dict):
            note = PartNote(fields["families"], Lengths(**fields["lengths"]))
        else:
            note = PartNote(fields, None)
        return note if not note.rows or self._has_files(part) else None

    @contextmanager
    def claimed(self, identity: dict[str, Any]) -> Iterator[None]:
        """Note what a new folder is for, or check that an old one is for the same. A false start leaves it free."""
        note = self.path / PLAN
        others = [path.name for path in self.path.iterdir() if path.name != NOTES] if self.path.is_dir() else []
        if others and not note.is_file():
            raise SpatialTasksError(
                f"{self.path} holds other files ({some(others, 3)}). Give --output a new or empty folder."
            )
        self.notes.mkdir(parents=True, exist_ok=True)
        with self.lock():
            if not note.is_file():
                self._begin(identity)
            self._check_same(json.loads(note.read_bytes()), identity)
        try:
            yield
        except BaseException:
            self._free_if_empty()
            raise

    def write_unless_edited(self, name: str, pieces: Iterable[bytes]) -> None:
        """Write one of the files about the whole corpus, unless someone else has written or changed it."""
        path, note, new = self.path / name, self.notes / f"{name}.sha256", self.notes / f"{name}.new"
        with replacing(new) as file:
            file.writelines(pieces)
        sha256 = sha256_of(new)
        if path.exists() and sha256_of(path) != sha256 and not _is_ours(path, note):
            warn(f"{path} is not as `generate` left it, so it is kept. Delete it to have it written again.")
            new.unlink()
            return
        new.replace(path)
        write_whole(note, sha256.encode())

    def has_a_finished_card(self) -> bool:
        return (self.path / CARD).is_file() and UNFINISHED.encode() not in (self.path / CARD).read_bytes()

    @property
    def _by_part(self) -> Path:
        """This file says that each part's images have a folder of their own, in which each scene has one."""
        return self.notes / "by-part"

    def _note(self, part: CorpusPart) -> Path:
        return self.notes / f"part-{part.number:05}.json"

    def _has_files(self, part: CorpusPart) -> bool:
        if not self.file(part).is_file():
            return False
        try:
            paths = self.form.side_files(self.file(part)) if self.form.has_side_files(part) else ()
        except ValueError:  # The part's file is damaged.
            return False
        return all((self.path / path).is_file() for path in paths)

    def _begin(self, identity: dict[str, Any]) -> None:
        self._by_part.unlink(missing_ok=True)
        if identity["n"] > _HUBS_MOST_ENTRIES:  # Each row may have a scene of its own.
            self._by_part.touch()
        write_whole(self.path / PLAN, json.dumps(identity).encode())

    def _check_same(self, before: dict[str, Any], identity: dict[str, Any]) -> None:
        changed = [
            "other photos, annotations or code"
            if key == "inputs"
            else f"{key} {before.get(key, 'unset')}, not {identity.get(key, 'unset')}"
            for key in identity | before
            if before.get(key) != identity.get(key)
        ]
        if changed:
            raise SpatialTasksError(
                f"{self.path} was begun with {'; '.join(changed)}. Give the same arguments and files to go on with it, "
                "or give --output a new folder."
            )

    def _free_if_empty(self) -> None:
        splits = [self.path / name for name in SPLIT_FOLDERS.values()]
        if any(chain(self.notes.glob("part-*"), *(split.glob("*") for split in splits))):
            return
        (self.path / PLAN).unlink(missing_ok=True)
        for waiting in self.notes.glob("pictures-*"):
            shutil.rmtree(waiting, ignore_errors=True)
        for split in splits:
            with suppress(OSError):
                split.rmdir()


def _is_ours(path: Path, note: Path) -> bool:
    if note.is_file():
        return note.read_text() == sha256_of(path)
    with path.open("rb") as file:  # Release 0.4 kept no such note. Of its files, only an unfinished card must change.
        return file.read(len(_CARD_START)) == _CARD_START and UNFINISHED.encode() in file.read()
