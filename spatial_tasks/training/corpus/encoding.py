"""Draw and encode the images and videos of a part's rows, each only once."""

import io
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.files.storage import write_whole
from spatial_tasks.generate.drawing import Filming, Visual, as_jpeg
from spatial_tasks.training.corpus.examples import Example
from spatial_tasks.training.corpus.geometry import ViewGeometry, views_in
from spatial_tasks.training.corpus.parts import CorpusPart


class Encoded(NamedTuple):
    """An image or a video, which is either in its row or in a file."""

    size: tuple[int, int]
    frames: int | None
    """None for an image."""
    jpegs: Sequence[bytes] = ()
    """The image, or each frame."""
    path: str = ""
    """From the corpus's folder."""
    views: Sequence[ViewGeometry] = ()


class SideFiles(NamedTuple):
    """Where a part's images or videos go, if not into its rows."""

    corpus: Path
    below: str
    waiting: Path
    """They wait here, among our own notes, so that a false start leaves none in the folder."""

    def saved(self, path: str, visual: Visual) -> Encoded:
        if not (file := self.waiting / path).is_file():
            write_whole(file, visual.mp4() if isinstance(visual, Filming) else visual.jpeg())
        if isinstance(visual, Filming):
            return Encoded(_video_size(file), visual.frames, path=f"{self.below}/{path}")
        return Encoded(_image_size(file), None, path=f"{self.below}/{path}")

    def move_in(self) -> None:
        for file in list(self.waiting.rglob("[!.]*")):
            if file.is_file() and not (target := self.corpus / self.below / file.relative_to(self.waiting)).exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                file.replace(target)
        shutil.rmtree(self.waiting, ignore_errors=True)


def with_media(
    examples: Iterable[Example], part: CorpusPart, side_files: SideFiles | None
) -> Iterator[tuple[Example, list[Encoded]]]:
    """Yield each example with its images and videos, in their order."""
    drawings: dict[str, Visual] = {}

    @lru_cache(maxsize=32)  # Questions that follow each other often show the same views, or the same clip.
    def encoded(path: str) -> Encoded:
        visual = drawings[path]
        one = side_files.saved(path, visual) if side_files else _for_a_row(visual)
        return one._replace(views=views_in(visual)) if part.geometry else one

    for example in examples:
        if example.frames and not part.frames:
            raise SpatialTasksError(
                f"The family {example.family} returned a video. Declare it with `needs=Need.WALK`, `Need.MOTION` or "
                "`Need.TIMES`."
            )
        drawings = example.made.drawings
        yield example, [encoded(path) for path in example.item.media]


def _for_a_row(visual: Visual) -> Encoded:
    if isinstance(visual, Filming):
        jpegs, frames = [as_jpeg(image) for image in visual.images()], visual.frames
    else:
        jpegs, frames = [visual.jpeg()], None
    return Encoded(_image_size(io.BytesIO(jpegs[0])), frames, jpegs)


def _image_size(file: Path | io.BytesIO) -> tuple[int, int]:
    with Image.open(file) as image:
        return image.size


def _video_size(file: Path) -> tuple[int, int]:
    import av

    with closing(av.open(file)) as container:
        stream = container.streams.video[0]
        return stream.width, stream.height
