"""Decode chosen frames of a video, and show them as a player does."""

import math
import struct
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from typing import TYPE_CHECKING

from PIL import Image, ImageOps

from spatial_tasks.data.images import ImageError
from spatial_tasks.data.timeline import Timeline, format_of, packets_of

if TYPE_CHECKING:
    from av import VideoFrame, VideoStream

Take = Callable[[int, Image.Image], None]
"""Is given each wanted frame's index and image, so that only one is held at a time."""

_ANIMATIONS = ("gif", "apng")
_UNSPECIFIED_COLOURS = 2
_NEARLY_SQUARE = 0.01  # Rounding a size to even numbers leaves pixel shapes such as 1280:1281.


def take_by_seeking(stream: "VideoStream", timeline: Timeline, wanted: Sequence[int], take: Take) -> bool:
    """Decode from the key frame before each wanted frame, unless decoding is already past it.

    Returns False if a frame is not where the timeline has it.
    """
    from av.container import InputContainer

    assert isinstance(stream.container, InputContainer)
    position = start = timeline.times[0]
    # A packet may hold half of a frame, and the next one the rest.
    needed = {time for index in wanted for time in timeline.times[index : index + 2]}
    frames = _decoded(stream, start, needed)
    for index in wanted:
        time = timeline.times[index]
        keyframe = timeline.keyframes[max(0, bisect_right(timeline.keyframes, time) - 1)]
        if keyframe > position:
            _check_held_frames(stream, start)
            stream.container.seek(keyframe, stream=stream)
            frames, start = _decoded(stream, keyframe, needed), keyframe
        frame = next((frame for frame in frames if (frame.pts or 0) >= time), None)
        if frame is None or frame.pts != time:
            return False
        position = time
        take(index, _shown(frame, stream))
    _check_held_frames(stream, start)
    return True


def take_by_counting(stream: "VideoStream", wanted: Sequence[int], take: Take) -> Sequence[int]:
    """Decode the whole video, and return the time of each frame that came of it."""
    chosen, times = set(wanted), array("q")
    for index, frame in enumerate(_decoded(stream)):
        times.append(frame.pts or 0)
        if index in chosen:
            take(index, _shown(frame, stream))
    if not times:
        raise ImageError("none of its frames can be decoded")
    return times


def _decoded(stream: "VideoStream", start: float = -math.inf, needed: Set[int] | None = None) -> Iterator["VideoFrame"]:
    """With the `needed` times, H.264 passes over any other frame that no frame is made from.

    Other codecs do not mark those as surely: in HEVC, a frame of a higher layer may still use one.
    """
    decoder = stream.codec_context
    for packet in packets_of(stream):
        if needed and decoder.name == "h264":
            decoder.skip_frame = "DEFAULT" if packet.pts in needed else "NONREF"
        yield from _checked(stream.decode(packet), start)
    yield from _checked(_held_frames(stream), start)


def _held_frames(stream: "VideoStream") -> list["VideoFrame"]:
    """Empty the decoder of the frames that it has decoded, and keeps until it is their turn."""
    frames = stream.decode(None)
    stream.codec_context.flush_buffers()
    return frames


def _check_held_frames(stream: "VideoStream", start: float) -> None:
    """A frame may be made from one that is shown later, and only that one is marked as damaged."""
    _checked(_held_frames(stream), start)


def _checked(frames: Iterable["VideoFrame"], start: float) -> list["VideoFrame"]:
    """Frames before the `start` may lack what they are made from, and are left out."""
    frames = [frame for frame in frames if (frame.pts or 0) >= start]
    if any(frame.is_corrupt for frame in frames):
        raise ImageError("some of its frames are damaged")
    return frames


def _shown(frame: "VideoFrame", stream: "VideoStream") -> Image.Image:
    image = _on_white(frame) if format_of(stream) in _ANIMATIONS else _in_rgb(frame)
    pixel_shape = float(stream.sample_aspect_ratio or 1)
    if abs(pixel_shape - 1) > _NEARLY_SQUARE:
        image = image.resize((max(1, round(image.width * pixel_shape)), image.height), Image.Resampling.BICUBIC)
    return _upright(image, frame)


def _on_white(frame: "VideoFrame") -> Image.Image:
    image = Image.fromarray(frame.to_ndarray(format="rgba"))
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")


def _in_rgb(frame: "VideoFrame") -> Image.Image:
    # PyAV takes every frame for BT.601 of limited range, unless it is asked to convert to other colours than it has.
    target = None if frame.colorspace == _UNSPECIFIED_COLOURS else "ITU601"
    return Image.fromarray(frame.to_ndarray(format="rgb24", dst_colorspace=target, src_color_range=frame.color_range))


def _upright(image: Image.Image, frame: "VideoFrame") -> Image.Image:
    """Apply the display matrix, which takes (x, y) to (ax + cy, bx + dy)."""
    from av.sidedata.sidedata import SideDataContainer

    try:
        # `frame.side_data` would keep the frame alive in a cycle.
        matrix = SideDataContainer(frame).get("DISPLAYMATRIX")  # type: ignore[call-arg]
    except ValueError:  # PyAV lists none if one is of a kind that it has no name for, as in stereo video.
        return image.rotate(frame.rotation, expand=True)
    if matrix is None:
        return image
    a, b, _, c, d = struct.unpack_from("5i", bytes(matrix))
    if a * d < b * c:
        image, a, b = ImageOps.mirror(image), -a, -b
    return image.rotate(round(-math.degrees(math.atan2(b, a))), expand=True)
