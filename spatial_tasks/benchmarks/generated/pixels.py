"""Draw a generated test's images and frames when they are first needed. The cache keeps what is drawn."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from spatial_tasks.benchmarks.generated.keeping import for_each_scene, in_cache
from spatial_tasks.data.bundles import read_bundle, write_bundle
from spatial_tasks.data.image_files import Moment, StoredImage
from spatial_tasks.data.media import Media
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.files import storage
from spatial_tasks.generate import VERSION
from spatial_tasks.generate.drawing import Drawing, Filming, as_jpeg
from spatial_tasks.generate.rendered import drawing_at, scene_named
from spatial_tasks.generate.stream import is_clip
from spatial_tasks.generate.world import CLIP_SECONDS, frame_times

_PATH = re.compile(rf"[a-z]+-v{VERSION}-\d+-(?:[a-z]+\d-)?\d+/[\w.-]+\.(?:jpg|mp4)")


class RenderedMedia(Media):
    """A path starts with the name of its scene, which is all that it takes to draw it."""

    def __init__(self, frames: int) -> None:
        self._frames = frames

    def prepare(self, paths: Iterable[str]) -> None:
        scenes: dict[str, dict[str, Path]] = defaultdict(dict)
        for path in sorted(paths):
            if not (file := self._file(path)).is_file():
                scenes[path.partition("/")[0]][path] = file
        if scenes:
            list(for_each_scene(_draw, {name: (files, self._frames) for name, files in scenes.items()}, "Rendering"))

    def stored(self, path: str) -> list[StoredImage]:
        self.prepare([path])
        file = self._file(path)
        if not is_clip(path):
            return [StoredImage(file.read_bytes(), str(file), file)]
        if not (frames := read_bundle(file)):
            _draw(path.partition("/")[0], {path: file}, self._frames)
            frames = read_bundle(file) or []
        moments = (Moment(seconds, CLIP_SECONDS) for seconds in frame_times(self._frames))
        return [StoredImage(frame, str(file), moment=moment) for frame, moment in zip(frames, moments, strict=True)]

    def _file(self, path: str) -> Path:
        if not _PATH.fullmatch(path):
            raise SpatialTasksError(
                f"Version {VERSION} of the generator cannot draw {path}. Use the release that made the run."
            )
        return in_cache(f"{path}.{self._frames}.zip" if is_clip(path) else path)


def _draw(name: str, files: Mapping[str, Path], frames: int) -> None:
    scene = scene_named(name)
    for path, file in files.items():
        if not (drawing := drawing_at(scene, path)):
            raise SpatialTasksError(
                f"The scene {name} has no image {path} here. Delete {file.parents[1]}, and run again."
            )
        with storage.writing_to(file.parent):
            # Another process may have held the lock to draw it.
            if isinstance(drawing, Filming) and not read_bundle(file):
                write_bundle(file, [as_jpeg(image) for image in replace(drawing, frames=frames).images()])
            elif isinstance(drawing, Drawing) and not file.is_file():
                storage.write_whole(file, drawing.jpeg())
