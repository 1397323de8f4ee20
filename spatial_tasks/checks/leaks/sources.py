"""Stream the samples of what a user names as training data: a file of rows, a folder, a zip, or a task."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path, PurePosixPath

from spatial_tasks.catalog.specs import task_names
from spatial_tasks.checks.leaks.roots import FileFinder, Root, is_hidden, is_image_or_video
from spatial_tasks.checks.leaks.samples import Sample, SampleImage, samples_in
from spatial_tasks.data.archive import Archive, ArchiveError
from spatial_tasks.data.local import Found, Member
from spatial_tasks.data.media import Media
from spatial_tasks.errors import SpatialTasksError, warn
from spatial_tasks.files.json_lines import json_values
from spatial_tasks.files.parquet import parquet_rows
from spatial_tasks.options import TaskOptions
from spatial_tasks.tasks import load_task

_ROWS = (".json", ".jsonl", ".ndjson", ".parquet")
_WITHOUT_IMAGES = (".txt", ".md", ".yaml", ".yml", ".xml", ".py", ".sh", ".log", ".ini", ".db", ".lock")
_KINDS = "Give JSON, JSONL or Parquet, a folder or a zip of images, or a task's name"


def training_samples(sources: Sequence[str], image_roots: Sequence[Path], options: TaskOptions) -> Iterator[Sample]:
    """Refuse what does not exist at once, and read the rest as it is asked for."""
    tasks = task_names(options.task_path)
    paths = {source: Path(source).expanduser() for source in sources if source not in tasks}
    if absent := [path for path in (*paths.values(), *image_roots) if not os.path.exists(path)]:  # noqa: PTH110
        raise SpatialTasksError(f"There is no file, folder or task {absent[0]}. {_KINDS}.")
    finder = FileFinder([Root(root) if root.is_dir() else Root(root, _opened(root)) for root in image_roots])

    def samples(source: str) -> Iterator[Sample]:
        if source in tasks:
            return _of_task(source, options)
        path = paths[source]
        if path.is_dir():
            return _in_folder(path, finder)
        return _in_file(Found(path), finder, _usual_roots(path.parent))

    return (sample for source in dict.fromkeys(sources) for sample in _never_empty(source, samples(source)))


def images_at(media: Media, path: str) -> list[SampleImage]:
    return [SampleImage(image.where, image.data) for image in media.stored(path)]


def _never_empty(source: str, samples: Iterable[Sample]) -> Iterator[Sample]:
    """Report a source without any image, since it most likely names them in a way that we do not know."""
    has_any = False
    for sample in samples:
        has_any = has_any or bool(sample.images)
        yield sample
    if not has_any:
        yield _unreadable(source, "it has no image. Rows must name or hold them, in a field such as `image`")


def _of_task(name: str, options: TaskOptions) -> Iterator[Sample]:
    task = load_task(name, options)
    media = task.benchmark.media()
    paths = {path for item in task.items.values() for path in item.media}
    lacking: set[str] = set()
    try:
        media.prepare(paths)
    except SpatialTasksError as error:
        warn(str(error))
        lacking = set(media.inspect(paths).missing)
    for item in task.items.values():
        images = []
        for path in item.media:
            try:
                images += (
                    [SampleImage(f"{path} of {name}", "it is missing")] if path in lacking else images_at(media, path)
                )
            except SpatialTasksError as error:
                images.append(SampleImage(f"{path} of {name}", str(error)))
        yield Sample(f"{name}, id {item.id}", images, item.question)


def _in_folder(top: Path, finder: FileFinder) -> Iterator[Sample]:
    seen: set[str] = set()
    failures: list[OSError] = []
    for folder, folders, names in os.walk(top, onerror=failures.append, followlinks=True):
        real = os.path.realpath(folder)
        if real in seen:  # A link has led back up.
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not is_hidden(name))
        files = (Found(Path(folder, name)) for name in sorted(names) if not is_hidden(name))
        yield from _in_each(files, finder, [*_usual_roots(Path(folder)), Root(top)])
    for error in failures:
        yield _unreadable(str(error.filename), str(error.strerror))


def _in_each(files: Iterable[Found], finder: FileFinder, roots: Sequence[Root]) -> Iterator[Sample]:
    """Read the files of a folder or a zip. One that cannot be read does not stop the rest."""
    for file in files:
        if _suffix(file) not in _WITHOUT_IMAGES and not file.name.startswith(("LICEN", "README")):
            try:
                yield from _in_file(file, finder, roots)
            except SpatialTasksError as error:
                yield _unreadable(file.where, str(error))


def _in_file(file: Found, finder: FileFinder, roots: Sequence[Root]) -> Iterator[Sample]:
    suffix = _suffix(file)
    if is_image_or_video(file.name):
        yield Sample(file.where, [SampleImage(file.where, file)])
    elif suffix in _ROWS:
        with file.open() as opened:
            read = partial(parquet_rows, at_a_time=16) if suffix == ".parquet" else json_values
            for where, value in read(opened, file.where):
                row = value if isinstance(value, dict) else {"value": value}  # Such as a list of paths.
                yield from samples_in(where, row, partial(finder.find, roots))
    elif suffix == ".zip" and not file.member:
        archive = _opened(file.path)
        members = (one for one in archive.members() if not any(map(is_hidden, PurePosixPath(one.filename).parts)))
        files = (Found(file.path, Member(archive, member)) for member in members)
        yield from _in_each(files, finder.starting_in(Root(file.path, archive)), roots)
    else:
        raise SpatialTasksError(f"{file.where} is of a kind that is not read. Unpack or convert it. {_KINDS}.")


def _usual_roots(folder: Path) -> list[Root]:
    """Return where the paths in a folder's files start, unless the user says otherwise."""
    return [Root(folder), Root(folder / "images"), Root(Path())]


def _opened(path: Path) -> Archive:
    try:
        return Archive(path)
    except (ArchiveError, OSError) as error:
        raise SpatialTasksError(f"Cannot read {path}: {error}. Give a folder, or a whole zip.") from error


def _suffix(file: Found) -> str:
    return PurePosixPath(file.name).suffix.lower()


def _unreadable(where: str, why: str) -> Sample:
    return Sample(where, [SampleImage(where, why)])
