"""Find the file that a training row's path stands for, even if the path is another machine's."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import NamedTuple

from spatial_tasks.checks.leaks.mentions import IMAGE_ENDINGS
from spatial_tasks.data.archive import Archive, ArchiveError
from spatial_tasks.data.local import Found, Member
from spatial_tasks.data.media_kinds import is_video

_Parts = tuple[str, ...]


class Root:
    """A folder or a zip that a row's paths may start from."""

    def __init__(self, path: Path, archive: Archive | None = None) -> None:
        self.path, self._archive = path, archive

    def files_at(self, path: str) -> list[Found]:
        """Return the file, or the frames if the path is a folder's."""
        with suppress(ArchiveError, OSError, ValueError):
            if self._archive:
                member = self._archive.find(PurePosixPath(path).as_posix().lstrip("/"))
                return [Found(self.path, Member(self._archive, member))] if member else []
            place = self.path / path
            return [Found(place)] if place.is_file() else _frames_in(place)
        return []

    def files_in(self, folder: _Parts, name: str) -> list[Found]:
        """Like `files_at`, but a zip's member must be in that very folder."""
        files = self.files_at("/".join((*folder, name)))
        return [file for file in files if not file.member or _depth(file.member.info.filename) == len(folder)]

    def folders_like(self, foreign: _Parts) -> list[_Parts]:
        """Return the folders in here whose path is an end of another machine's. The root itself always is."""
        ends = [foreign[start:] for start in range(len(foreign) + 1)]
        if not self._archive:
            return [end for end in ends if os.path.isdir(self.path.joinpath(*end))]  # noqa: PTH112
        tops = {folder[:1] for folder in self._zipped_folders}
        if len(tops) == 1:  # A zip often has one top folder of its own.
            ends += [(*top, *end) for top in tops for end in ends if end]
        return [end for end in ends if end in self._zipped_folders or not end]

    @cached_property
    def parts(self) -> _Parts:
        whole = Path(os.path.abspath(self.path))  # noqa: PTH100
        return (whole.with_suffix("") if self._archive else whole).parts

    @cached_property
    def _zipped_folders(self) -> set[_Parts]:
        members = self._archive.members() if self._archive else []
        return {PureWindowsPath(one.filename).parts[:-1] for one in members if not is_hidden(one.filename)}


class _Folder(NamedTuple):
    root: Root
    folder: _Parts

    def __str__(self) -> str:
        return str(self.root.path.joinpath(*self.folder))


class FileFinder:
    """Looks in the roots that the user gave, and then in those that are usual for a file of rows.

    Another machine's folder stands for the one under the given roots that shares the longest end with it. No folder
    may stand for two, since frames and views have the same names in each.
    """

    def __init__(self, given: Sequence[Root]) -> None:
        self._given = given
        self._stands_for: dict[_Folder, _Parts] = {}
        self._places_like = lru_cache(maxsize=1024)(self._most_alike)

    def starting_in(self, root: Root) -> "FileFinder":
        """Return a FileFinder for the rows in a zip, which looks in that zip first."""
        return FileFinder([root, *self._given])

    def find(self, usual: Sequence[Root], path: str) -> list[Found] | str:
        """Return a path's file, or the files of its folder of frames, or why there are none."""
        path = path.replace("\\", "/")
        roots = [*self._given, *usual]
        for root in roots:
            if files := root.files_at(path):
                return files
        foreign = PureWindowsPath(path)  # It reads the paths of either kind of machine.
        if not (foreign.root or path.startswith("~/")):
            where = roots[0].path.absolute()
            return f"it is not in {where}. Give --images the folder or zip that holds the whole of this path"
        if not self._given:
            return "it is not on this machine. Give --images the folder or zip that holds it here"
        return self._moved(foreign)

    def _moved(self, path: PureWindowsPath) -> list[Found] | str:
        folder = tuple(part for part in path.parent.as_posix().split("/") if part)
        places = self._places_like(folder)
        found = {place: files for place in places if (files := place.root.files_in(place.folder, path.name))}
        if not found:
            return f"it is not in {places[0]}. Give --images a folder or zip that holds the end of this path"
        advice = "Give --images a folder in which the folders have the names that the rows give them"
        (place, files), *others = found.items()
        for other, its_files in others:
            if its_files[0].identity() != files[0].identity():
                return f"it could be in {place} or in {other}. {advice}"
        if (earlier := self._stands_for.setdefault(place, folder)) != folder:
            return f"{place} could be its folder or {'/'.join(earlier)}. {advice}"
        return files

    def _most_alike(self, foreign: _Parts) -> list[_Folder]:
        inside = tuple(part for part in foreign if part != ".." and not part.endswith(":"))
        shared = {
            _Folder(root, folder): _shared_end((*root.parts, *folder), inside)
            for root in self._given
            for folder in root.folders_like(inside)
        }
        most = max(shared.values())
        return [place for place, length in shared.items() if length == most]


def is_image_or_video(name: str) -> bool:
    """A name without a suffix may well be an image's."""
    suffix = PurePosixPath(name).suffix.lower()
    return suffix in ("", *IMAGE_ENDINGS) or is_video(suffix)


def is_hidden(name: str) -> bool:
    return name.startswith((".", "__MACOSX"))


def _frames_in(folder: Path) -> list[Found]:
    files = (file for file in sorted(folder.iterdir()) if not is_hidden(file.name))
    return [Found(file) for file in files if is_image_or_video(file.name) and file.is_file()]


def _shared_end(first: _Parts, second: _Parts) -> int:
    pairs = list(zip(reversed(first), reversed(second), strict=False))
    return next((length for length, (one, other) in enumerate(pairs) if one != other), len(pairs))


def _depth(member: str) -> int:
    return len(PureWindowsPath(member).parts) - 1
