"""A video as a model's own video input gets it: the frames that we chose, with their times."""

import base64
import hashlib
import io
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from PIL import Image

from spatial_tasks.data.image_files import StoredImage, cached_file

_CODECS = {"JPEG": ("mjpeg", "yuvj420p"), "PNG": ("png", "rgb24")}


def spacing(times: Sequence[float], duration: float) -> float:
    """Return the seconds from one of a video's chosen frames to the next, on average."""
    span = times[-1] - times[0]
    return span / (len(times) - 1) if span else duration / len(times)


@dataclass(frozen=True)
class Clip:
    frames: tuple[StoredImage, ...]
    """All have one size and one format."""
    times: tuple[float, ...]
    """When the video shows each frame, in seconds."""
    duration: float
    """The whole video's, in seconds."""

    @classmethod
    def of(cls, frames: list[StoredImage]) -> "Clip | None":
        """Return the clip of a video's frames, or None if these are other images."""
        moments = [frame.moment for frame in frames if frame.moment]
        if not moments:
            return None
        return cls(tuple(frames), tuple(moment.seconds for moment in moments), moments[0].duration)

    @property
    def rate(self) -> Fraction:
        """The frames a second at which they last as long as the video. Each is then on screen at its true time."""
        return Fraction(1000 * len(self.frames), max(1, round(1000 * self.duration)))

    @property
    def digest(self) -> str:
        """A hash of the pixels and the times, which differs from that of the same frames as separate images."""
        described = f"{[frame.digest for frame in self.frames]} {self.times} {self.duration}"
        return hashlib.sha256(described.encode()).hexdigest()

    def decoded(self) -> list[Image.Image]:
        return [frame.decoded() for frame in self.frames]

    def mp4(self, *, in_pairs: bool = False) -> bytes:
        """Return an MP4 of just these frames, at their `rate`. Their stored bytes go into it, so nothing is encoded.

        With `in_pairs`, the last of an odd number is there twice, since Qwen's loader takes only an even number.
        """
        import av

        frames = list(self.frames)
        if in_pairs and len(frames) % 2:
            frames.append(frames[-1])
        file = io.BytesIO()
        with Image.open(io.BytesIO(frames[0].data)) as first, av.open(file, "w", format="mp4") as container:
            codec, pixel_format = _CODECS[str(first.format)]
            stream = container.add_stream(
                codec, self.rate, width=first.width, height=first.height, pix_fmt=pixel_format
            )
            for number, frame in enumerate(frames):
                packet = av.Packet(frame.data)
                packet.stream, packet.time_base, packet.is_keyframe = stream, 1 / self.rate, True
                packet.pts, packet.dts, packet.duration = number, number, 1
                container.mux(packet)
        return file.getvalue()

    def file(self, benchmark: str, *, in_pairs: bool) -> Path:
        """Return the `mp4` as a file in the cache, which is written once."""
        name = f"{self.digest}{'-pairs' if in_pairs else ''}.mp4"
        return cached_file(benchmark, name, lambda: self.mp4(in_pairs=in_pairs))

    def data_url(self) -> str:
        return f"data:video/mp4;base64,{base64.b64encode(self.mp4()).decode()}"


def true_rates(clips: Sequence[Clip]) -> float | list[float]:
    """Return each clip's frames a second, or their one rate, as Qwen's processor takes its `fps`."""
    rates = [1 / spacing(clip.times, clip.duration) for clip in clips]
    return rates[0] if len(set(rates)) == 1 else rates


class ClipAddress(str):
    """A clip's path or URL, which is all that a host passes on, and which still knows its clip."""

    clip: Clip

    @classmethod
    def of(cls, address: object, clip: Clip) -> "ClipAddress":
        marked = cls(address)
        marked.clip = clip
        return marked
