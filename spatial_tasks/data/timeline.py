"""Open a video, and find when each of its frames is shown. Headers often lack a frame count, and rates may vary."""

from array import array
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

from spatial_tasks.data.image_files import Moment
from spatial_tasks.data.images import ImageError, check_not_a_pointer
from spatial_tasks.data.local import Found

if TYPE_CHECKING:
    from av import Packet, VideoStream

_NOT_VIDEOS = {"concat", "dash", "hls", "imf", "sdp", "tty"}  # Playlists, and text, which FFmpeg would draw.
_SEEKS_EXACTLY = ("mov", "matroska", "flv", "asf")
_BROADCASTS = ("mpegts", "mpeg")
_LONGEST_GAP_S = 10  # In a broadcast format, ffmpeg takes a longer one for a jump of the clock.
_USUAL_RATE = 25
_END_MARGIN_S = 0.25


@dataclass(frozen=True)
class Timeline:
    """Times are in the stream's ticks. They are kept in arrays, which take 8 bytes for each frame."""

    times: Sequence[int]
    """When each frame appears, in order."""
    end: int
    """When the last frame ends."""
    tick_s: float
    keyframes: Sequence[int] = ()
    """The times from which decoding can start. With none, frames are counted from the first."""

    @classmethod
    def even(cls, count: int, span: int, tick_s: float) -> "Timeline":
        return cls(array("q", (index * span // count for index in range(count))), span, tick_s)

    @property
    def span(self) -> int:
        return self.end - self.times[0]

    def moment(self, index: int) -> Moment:
        return Moment((self.times[index] - self.times[0]) * self.tick_s, self.span * self.tick_s)

    def on_screen(self, ticks: int) -> int:
        """Return the index of the frame that is shown so long after the start."""
        return bisect_right(self.times, self.times[0] + ticks) - 1

    def has_constant_rate(self) -> bool:
        """Allow half a frame, since containers round times."""
        first, step = self.times[0], self.span / len(self.times)
        return all(abs(time - first - index * step) < step / 2 for index, time in enumerate(self.times))

    def with_frames_at(self, times: Sequence[int]) -> "Timeline":
        """Return the timeline of frames that were decoded. They are spread evenly if their own times are no use."""
        if all(earlier < later for earlier, later in pairwise(times)) and times[-1] < self.end:
            return Timeline(times, self.end, self.tick_s)
        return Timeline.even(len(times), self.span, self.tick_s)


@contextmanager
def video_stream(video: Found) -> Iterator["VideoStream"]:
    """Give the first stream that is not cover art. FFmpeg may open no other file, and no address."""
    import av

    only_this_file = {"protocol_whitelist": "none", "format_whitelist": ",".join(av.formats_available - _NOT_VIDEOS)}
    with video.open() as file:
        start = file.read(64)
        if not start:
            raise ImageError("it is empty")
        check_not_a_pointer(start)
        file.seek(0)
        try:
            container = av.open(file, "r", container_options=only_this_file, metadata_errors="ignore")
        except (av.FFmpegError, OSError) as error:
            raise ImageError("it is cut off, or is not a video") from error
        with container:
            cover = av.stream.Disposition.attached_pic
            streams = [stream for stream in container.streams.video if cover not in stream.disposition]
            if not streams:
                raise ImageError("it has no video stream")
            if not streams[0].codec_context:
                raise ImageError("PyAV has no decoder for its codec")
            _notice_damage(streams[0])
            try:
                yield streams[0]
            except av.FFmpegError as error:
                raise ImageError(f"it is damaged: {error.strerror}") from error


def _notice_damage(stream: "VideoStream") -> None:
    """Set up the two decoders that would otherwise pass over damage that they can see."""
    decoder = stream.codec_context
    if decoder.name == "h264":
        decoder.thread_count = 1
    elif decoder.name == "mjpeg":
        decoder.options = {"err_detect": "explode"}


def format_of(stream: "VideoStream") -> str:
    """Return the container's first name, which is `mov` for MP4 and `matroska` for WebM."""
    return stream.container.format.name.partition(",")[0]


def packets_of(stream: "VideoStream") -> Iterator["Packet"]:
    """Yield the packets that hold data, from where the file was left."""
    from av.container import InputContainer

    assert isinstance(stream.container, InputContainer)
    packets = (packet for packet in stream.container.demux(stream) if packet.size)
    return _as_one_recording(packets, _tick_s(stream)) if format_of(stream) in _BROADCASTS else packets


def _as_one_recording(packets: Iterator["Packet"], tick_s: float) -> Iterator["Packet"]:
    """Start at a key frame, and keep the clock running where recordings were joined."""
    has_started, shift, previous = False, 0, None
    for packet in packets:
        has_started = has_started or packet.is_keyframe
        if not has_started:
            continue
        if packet.dts is not None:
            if previous is not None and not 0 <= (packet.dts - previous) * tick_s <= _LONGEST_GAP_S:
                shift += previous + (packet.duration or 1) - packet.dts
            previous = packet.dts
        if packet.pts is not None:
            packet.pts += shift
        yield packet


def survey(stream: "VideoStream") -> Timeline:
    """Read every packet, and decode none. Raises if the file is cut off."""
    import numpy as np

    is_avi, tick_s = format_of(stream) == "avi", _tick_s(stream)
    usual_duration = max(1, round(1 / float(stream.guessed_rate or _USUAL_RATE) / tick_s))
    times, keyframes = array("q"), array("q")
    n_packets = n_shown = total_duration = 0
    latest, latest_duration, packet = None, 0, None
    for packet in packets_of(stream):
        n_packets += 1
        time = packet.dts if is_avi else packet.pts  # AVI stores only the order of decoding.
        if packet.is_keyframe and time is not None:
            keyframes.append(time)
        if packet.is_discard:
            continue
        n_shown += 1
        total_duration += packet.duration or usual_duration
        if time is not None:
            times.append(time)
            if latest is None or time > latest:
                latest, latest_duration = time, packet.duration or 0

    lacks_frames = n_packets < stream.frames and not is_avi  # AVI's count includes the frames that were dropped.
    if packet is None or not n_shown or lacks_frames or _ends_midway(packet, stream):
        raise ImageError("it is cut off")
    if len(times) < n_shown:
        return Timeline.even(n_shown, total_duration, tick_s)

    np.asarray(times).sort()
    np.asarray(keyframes).sort()
    last_gap = times[-1] - times[-2] if len(times) > 1 else 0
    end = times[-1] + (latest_duration or last_gap or usual_duration)
    gaps = np.diff(times)
    if (end + gaps.max(initial=0)) * tick_s + _END_MARGIN_S < _declared_end_s(stream):
        raise ImageError("it is cut off")
    can_seek = format_of(stream) in _SEEKS_EXACTLY and gaps.all()
    return Timeline(times, end, tick_s, keyframes if can_seek else ())


def _ends_midway(last: "Packet", stream: "VideoStream") -> bool:
    if format_of(stream) != "gif":
        return last.is_corrupt
    # A frame ends with an empty block. The semicolon that closes the file may be missing, or have stray bytes after it.
    tail = bytes(last)[-1024:]
    return not tail.endswith(b"\0") and b"\0;" not in tail


def _tick_s(stream: "VideoStream") -> float:
    return float(stream.time_base or 1 / _USUAL_RATE)


def _declared_end_s(stream: "VideoStream") -> float:
    """Read Matroska's tag, which is hours:minutes:seconds. Other containers may have copied it from a longer video."""
    declared = stream.metadata.get("DURATION", "0") if format_of(stream) == "matroska" else "0"
    return sum(float(part) * 60.0**power for power, part in enumerate(reversed(declared.split(":"))))
