"""The images and videos of lmms-eval's own tasks: in the rows, in files, or made by the task's own function."""

from collections.abc import Callable, Iterable
from pathlib import Path

from PIL import Image

from spatial_tasks.benchmarks.hosted.source import HostTask, is_on_the_hub
from spatial_tasks.data.files import Files
from spatial_tasks.data.image_files import StoredImage, corrupt
from spatial_tasks.data.images import ImageError, check_image
from spatial_tasks.data.local import LocalCopy
from spatial_tasks.data.media import Combined, Inspection, Media
from spatial_tasks.data.own_files import EMBEDDED, NamedFiles
from spatial_tasks.data.pins import Pin
from spatial_tasks.data.remotes import HubRepository
from spatial_tasks.data.video import SamplingEndToEnd
from spatial_tasks.errors import SpatialTasksError


def in_a_column(task: HostTask, row: int, column: str, number: int) -> str:
    return f"{EMBEDDED}{task.name}:{row}:{column}:{number}"


def shown_by_the_host(task: HostTask, row: int) -> str:
    """Return the path that stands for all that the task's own function makes of a row."""
    return f"{EMBEDDED}{task.name}:{row}::"


def is_shown_by_the_host(path: str) -> bool:
    return path.endswith("::")


def host_media(task_named: Callable[[str], HostTask], first: HostTask, folder: Path, frames: int) -> Media:
    """Files are looked for in `folder`. Those that it lacks are fetched from the data set's repository."""
    name = first.repository.replace("/", "--")
    if is_on_the_hub(first.repository):
        remote = HubRepository(first.repository, Pin(name, "SPATIAL_TASKS_HOST_REVISION"), "the unpacked media")
        files = Files(LocalCopy(f"lmms-eval/{name}", folder), remote)
    else:
        files = Files(LocalCopy("lmms-eval", folder), None)
    return Combined(EMBEDDED, _InRows(task_named), NamedFiles(files, sampling=SamplingEndToEnd(frames)))


class _InRows(Media):
    def __init__(self, task_named: Callable[[str], HostTask]) -> None:
        self._task_named = task_named

    def prepare(self, paths: Iterable[str]) -> None:
        if unreadable := self.inspect(paths).unreadable:
            raise corrupt(unreadable, were_fetched=True)

    def inspect(self, paths: Iterable[str]) -> Inspection:
        """Images that the host makes are looked at only when they are shown, since making them takes long."""
        inspection = Inspection()
        for path in paths:
            for image in () if is_shown_by_the_host(path) else self.stored(path):
                try:
                    check_image(image.data)
                except ImageError as error:
                    inspection.unreadable.append(f"{image.where} ({error})")
        return inspection

    def stored(self, path: str) -> list[StoredImage]:
        name, row, column, number = path.removeprefix(EMBEDDED).split(":")
        task, where = self._task_named(name), f"row {row} of {name}"
        if column:  # The `datasets` library turns an image upright.
            return [StoredImage(bytes(task.embedded(int(row))[column][int(number)]), where, follows_exif=True)]
        visuals = task.visuals(int(row))
        if not all(isinstance(visual, Image.Image) for visual in visuals):
            raise SpatialTasksError(
                f"In {where} the host shows a file, and in the first rows images. Say which field has the media, as "
                "`media:` under `fields:` in a YAML file with `host_task:`."
            )
        return [StoredImage.drawn(visual.convert("RGB")) for visual in visuals]
