"""Sample a video's frames ourselves, so that every model wrapper sees the same ones."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageOps

from spatial_tasks.data.bundles import read_bundle, write_bundle
from spatial_tasks.data.image_files import Moment, StoredImage
from spatial_tasks.data.images import encode_jpeg
from spatial_tasks.data.local import Found
from spatial_tasks.data.playback import take_by_counting, take_by_seeking
from spatial_tasks.data.timeline import Timeline, survey, video_stream
from spatial_tasks.files import storage
from spatial_tasks.options import TaskOptions

FRAMES_FORMAT = 3  # Raise it when the same video and sampling would give other pixels or times.
_PILLOWS_QUALITY = 75


@dataclass(frozen=True)
class Sampling:
    """Frames that are evenly spaced by their index, as SIBench's authors choose them."""

    frames: int = TaskOptions.frames

    def indices(self, length: int) -> list[int]:
        """Choose frames as SIBench does, in its order of operations. A clip shorter than the count repeats some."""
        return [int(step * (length / (self.frames + 1))) for step in range(1, self.frames + 1)]

    def choose(self, timeline: Timeline) -> list[int]:
        return self.indices(len(timeline.times))


class SamplingInTime(Sampling):
    """The frames that are on screen at evenly spaced times. At a constant rate, these are SIBench's."""

    def choose(self, timeline: Timeline) -> list[int]:
        if timeline.has_constant_rate():
            return super().choose(timeline)
        return [timeline.on_screen(step * timeline.span // (self.frames + 1)) for step in range(1, self.frames + 1)]


class SamplingEndToEnd(Sampling):
    """Evenly spaced frames from the first to the last, as lmms-eval chooses them. A single one is the middle one."""

    def indices(self, length: int) -> list[int]:
        if self.frames == 1:
            return super().indices(length)
        step = (length - 1) / (self.frames - 1)
        return [*(int(number * step) for number in range(self.frames - 1)), length - 1]


def sampled_frames(video: Found, sampling: Sampling, cache: Path) -> list[StoredImage]:
    """Return the frames as JPEG at Pillow's default quality, which is how SIBench's authors store them."""
    key = hashlib.sha256(f"{FRAMES_FORMAT} {video.identity()} {sampling}".encode()).hexdigest()
    path = cache / key[:2] / f"{key}.zip"
    if frames := _cached(path, video):
        return frames
    path = storage.writable(path.parent) / path.name
    with storage.writing_to(path.parent):
        frames = _cached(path, video)  # Another process may have held the lock to write it.
        if not frames:
            frames = decoded_frames(video, sampling)
            moments = json.dumps([frame.moment for frame in frames]).encode()
            write_bundle(path, [moments, *(frame.data for frame in frames)])
    return frames


def decoded_frames(video: Found, sampling: Sampling) -> list[StoredImage]:
    """Return the `sampled_frames` without keeping them."""
    with video_stream(video) as stream:
        timeline = survey(stream)

    if timeline.keyframes:
        encoder = _FrameEncoder(video, sampling, timeline)
        with video_stream(video) as stream:
            if take_by_seeking(stream, timeline, encoder.wanted, encoder.take):
                return encoder.frames()

    encoder = _FrameEncoder(video, sampling, timeline)
    with video_stream(video) as stream:
        times = take_by_counting(stream, encoder.wanted, encoder.take)
    if len(times) != len(timeline.times):  # A packet may hold half of a frame, or one that is never shown.
        encoder = _FrameEncoder(video, sampling, timeline.with_frames_at(times))
        with video_stream(video) as stream:
            take_by_counting(stream, encoder.wanted, encoder.take)
    return encoder.frames()


class _FrameEncoder:
    """Encodes the chosen frames as they are decoded. All get the first one's size, with black bars if need be."""

    def __init__(self, video: Found, sampling: Sampling, timeline: Timeline) -> None:
        self._where, self._timeline = video.where, timeline
        self._indices = sampling.choose(timeline)
        self.wanted = sorted(set(self._indices))
        self._size: tuple[int, int] | None = None
        self._taken: dict[int, StoredImage] = {}

    def take(self, index: int, image: Image.Image) -> None:
        moment = self._timeline.moment(index)
        self._size = self._size or image.size
        if image.size != self._size:
            image = ImageOps.pad(image, self._size)
        self._taken[index] = StoredImage(encode_jpeg(image, quality=_PILLOWS_QUALITY), self._where, moment=moment)

    def frames(self) -> list[StoredImage]:
        return [self._taken[index] for index in self._indices]


def _cached(path: Path, video: Found) -> list[StoredImage]:
    if not (bundle := read_bundle(path)):
        return []
    moments, *images = bundle
    return [
        StoredImage(image, video.where, moment=Moment(*moment))
        for image, moment in zip(images, json.loads(moments), strict=True)
    ]
