"""Sample a video's frames ourselves, so that every model wrapper sees the same ones."""

import hashlib
import io
import json
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from PIL import Image, ImageDraw, ImageFont

from spatial_tasks.data.bundles import read_bundle, write_bundle
from spatial_tasks.data.image_files import Moment, StoredImage
from spatial_tasks.data.images import ImageError
from spatial_tasks.data.local import Found
from spatial_tasks.files import storage
from spatial_tasks.options import TaskOptions

if TYPE_CHECKING:
    from av import VideoFrame
    from av.container import InputContainer

_CACHE_FORMAT = 2  # Raise it when the same video and sampling would give other pixels.


class _Timing(NamedTuple):
    """What is kept of a packet. The packets themselves would hold the whole video."""

    pts: int | None
    dts: int | None
    duration: int | None
    is_keyframe: bool
    is_discard: bool
    is_corrupt: bool


_TIMING = attrgetter(*_Timing._fields)


@dataclass(frozen=True)
class Sampling:
    frames: int = TaskOptions.frames
    timestamps: bool = TaskOptions.timestamps

    @classmethod
    def of(cls, options: TaskOptions) -> "Sampling":
        return cls(options.frames, options.timestamps)

    def indices(self, length: int) -> list[int]:
        """Choose frames as SIBench does, in its order of operations. A clip shorter than the count repeats some."""
        return [int(step * (length / (self.frames + 1))) for step in range(1, self.frames + 1)]


def sampled_frames(video: Found, sampling: Sampling, cache: Path) -> list[StoredImage]:
    """Return the frames as JPEG at Pillow's default quality, which is how SIBench's authors store them."""
    key = hashlib.sha256(f"{_CACHE_FORMAT} {video.identity()} {sampling}".encode()).hexdigest()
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


def _cached(path: Path, video: Found) -> list[StoredImage]:
    if not (bundle := read_bundle(path)):
        return []
    moments, *images = bundle
    return [
        StoredImage(image, video.where, moment=Moment(*moment))
        for image, moment in zip(images, json.loads(moments), strict=True)
    ]


def stamped(image: Image.Image, seconds: float) -> Image.Image:
    """Return a copy of a frame with this time written in its top left corner."""
    image = image.copy()
    font = ImageFont.load_default(max(12, min(image.size) // 18))
    ImageDraw.Draw(image).text((6, 4), f"{seconds:.1f} s", "white", font, stroke_width=2, stroke_fill="black")
    return image


def decoded_frames(video: Found, sampling: Sampling) -> list[StoredImage]:
    """Return the `sampled_frames` without keeping them."""
    import av

    try:
        with video.open() as file, av.open(file, "r", metadata_errors="ignore") as container:
            if not container.streams.video:
                raise ImageError("it has no video stream")
            times, keyframes, end = _survey(container)
        indices = sampling.indices(len(times))
        wanted = sorted(set(indices))
        # Seeking is quick, but some files cannot do it exactly. Their frames are counted from the start.
        attempts = [keyframes, []] if keyframes else [[]]
        size = None
        for seek_points in attempts:
            with video.open() as file, av.open(file, "r", metadata_errors="ignore") as container:
                tick = float(container.streams.video[0].time_base or 0)
                encoded = {}
                for index, frame in zip(wanted, _at(container, wanted, times, seek_points), strict=False):
                    moment = Moment((times[index] - times[0]) * tick, (end - times[0]) * tick)
                    size = size or (frame.width, frame.height)
                    data = _encode(frame.reformat(*size), moment.seconds if sampling.timestamps else None)
                    encoded[index] = StoredImage(data, video.where, moment=moment)
            if len(encoded) == len(wanted):
                return [encoded[index] for index in indices]
    except av.FFmpegError as error:
        raise ImageError(f"it is not a whole video: {error.strerror}") from error
    raise ImageError("some of its frames cannot be decoded")


def _survey(container: "InputContainer") -> tuple[list[int], list[int], int]:
    """Return when each frame, and each key frame, is shown. Headers often lack a frame count, and rates may vary."""
    stream = container.streams.video[0]
    packets = [_Timing(*_TIMING(packet)) for packet in container.demux(stream) if packet.size]
    is_avi = "avi" in container.format.name
    lacks_frames = len(packets) < stream.frames and not is_avi
    if not packets or lacks_frames or packets[-1].is_corrupt:
        raise ImageError("it is cut off")
    shown = [packet for packet in packets if not packet.is_discard]
    if is_avi or any(packet.pts is None for packet in shown):
        times = [packet.dts or 0 for packet in shown]  # With no reliable times, frames are counted.
        return times, [], times[-1] + (shown[-1].duration or 1)
    times = sorted(packet.pts or 0 for packet in shown)
    if declared := stream.metadata.get("DURATION"):  # Matroska's, as hours:minutes:seconds.
        seconds = sum(float(part) * 60**power for power, part in enumerate(reversed(declared.split(":"))))
        ends = max((packet.pts or 0) + (packet.duration or 0) for packet in shown) * float(stream.time_base or 0)
        if ends < 0.95 * seconds - 1:
            raise ImageError("it is cut off")
    end = max((packet.pts or 0) + (packet.duration or 1) for packet in shown)
    return times, sorted(packet.pts or 0 for packet in packets if packet.is_keyframe), end


def _at(
    container: "InputContainer", wanted: list[int], times: list[int], keyframes: list[int]
) -> Iterator["VideoFrame"]:
    """Decode from the key frame before each wanted frame, unless decoding is already past it."""
    stream = container.streams.video[0]
    frames = container.decode(stream)
    if not keyframes or len(set(times)) < len(times) or container.format.name in ("mpegts", "mpeg"):
        chosen = set(wanted)
        yield from (frame for index, frame in enumerate(frames) if index in chosen)
        return
    position = times[0]
    for index in wanted:
        keyframe = keyframes[max(0, bisect_right(keyframes, times[index]) - 1)]
        if keyframe > position:
            container.seek(keyframe, stream=stream)
            frames = container.decode(stream)
        frame = next((frame for frame in frames if (frame.pts or 0) >= times[index]), None)
        if frame is None or frame.pts != times[index]:
            return
        position = times[index]
        yield frame


def _encode(frame: "VideoFrame", seconds: float | None) -> bytes:
    image = Image.fromarray(frame.to_ndarray(format="rgb24"))
    if frame.rotation:
        image = image.rotate(frame.rotation, expand=True)
    if seconds is not None:
        image = stamped(image, seconds)
    buffer = io.BytesIO()
    image.save(buffer, "JPEG")
    return buffer.getvalue()
