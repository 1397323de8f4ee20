"""Show each video's frames in a wrong order."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count

from spatial_tasks.benchmarks import Benchmark
from spatial_tasks.conditions.time.on_videos import OnVideos
from spatial_tasks.data.altered import Altered
from spatial_tasks.data.image_files import StoredImage
from spatial_tasks.data.media import Media
from spatial_tasks.errors import SpatialTasksError, some
from spatial_tasks.item import Item

_PREFIX = "shuffled:"


class Shuffled(OnVideos):
    name = "shuffled"
    change = "shuffling each video's frames"
    check_title = "Shuffled"
    prefix = _PREFIX

    def __init__(self, benchmark: Benchmark, items: Sequence[Item]) -> None:
        super().__init__(benchmark, items)
        if benchmark.settings().get("frames") == 1:
            raise SpatialTasksError(
                f"{benchmark.options.name_of('frames')} is 1, and one frame cannot be shuffled. Set it to 2 or more."
            )

    def shown_frames(self, frames: Sequence[str]) -> tuple[str, ...]:
        return tuple(frames[number] for number in wrong_order(len(frames), video=frames[0]))

    def media(self) -> Media:
        return _ShuffledVideos(super().media(), _PREFIX, _shuffled)


def wrong_order(length: int, *, video: str) -> list[int]:
    """Return an order that moves every frame. Beyond two frames it is not the reverse, which is as smooth as the truth.

    It follows from the video's path through a hash, and so is the same in every version of Python.
    """
    if length < 2:
        raise ValueError("One frame has no wrong order.")
    places = list(range(length))
    hashes = (hashlib.sha256(f"{video} {number}".encode()).digest() for number in count())
    while True:
        order = sorted(places, key=lambda _: next(hashes))
        moves_all = all(frame != place for place, frame in enumerate(order))
        if moves_all and (length == 2 or order != places[::-1]):
            return order


class _ShuffledVideos(Altered):
    def prepare(self, paths: Iterable[str]) -> None:
        paths = list(paths)
        super().prepare(paths)
        videos = [path.removeprefix(_PREFIX) for path in paths if path.startswith(_PREFIX)]
        if stills := [video for video in videos if len(_distinct(self.stored(video))) < 2]:
            raise _nothing_to_shuffle(stills)


def _shuffled(video: str, frames: list[StoredImage]) -> list[StoredImage]:
    """Times belong to the places and not to the frames, so that they do not give the true order away."""
    distinct = _distinct(frames)
    if len(distinct) < 2:
        raise _nothing_to_shuffle([video])
    order = wrong_order(len(distinct), video=video)
    moved = {place.moment: distinct[number] for place, number in zip(distinct, order, strict=True)}
    return [replace(moved[place.moment], moment=place.moment) for place in frames]


def _distinct(frames: list[StoredImage]) -> list[StoredImage]:
    """Drop the repeats that a short video has. Exchanging two of those would move nothing."""
    return list({frame.moment: frame for frame in frames}.values())


def _nothing_to_shuffle(videos: list[str]) -> SpatialTasksError:
    return SpatialTasksError(
        f"Sampling gives only one distinct frame of {some(videos)}, so there is nothing to shuffle. "
        "Take more frames, or leave out the questions about it with SPATIAL_TASKS_ITEMS."
    )
