"""What a video costs to prepare, as frames and as a native clip, and how memory follows its length.

python perf/video_speed.py
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import av
import numpy as np
from PIL import Image

from spatial_tasks.data.clips import Clip
from spatial_tasks.data.local import Found
from spatial_tasks.data.video import Sampling, SamplingInTime, sampled_frames

FRAMES, RATE, ROUNDS = 32, 30, 9


def write_pan(path: Path, frames: int, rate: float) -> None:
    """Film a scene of 640x480 with a camera that pans and sways."""
    noise = np.random.default_rng(0).integers(0, 256, (60, 160, 3), np.uint8)
    scene = np.asarray(Image.fromarray(noise).resize((2600, 1000), Image.Resampling.BICUBIC))
    with av.open(path, "w") as file:
        stream = file.add_stream("libx264", rate=rate, width=640, height=480, pix_fmt="yuv420p")
        for number in range(frames):
            left, top = number * 1800 // frames, int(250 + 200 * np.sin(20 * number / frames))
            file.mux(stream.encode(av.VideoFrame.from_ndarray(scene[top : top + 480, left : left + 640].copy())))
        file.mux(stream.encode())


def write_repeated(source: Path, path: Path, times: int) -> None:
    """Join copies of a video, without encoding it again."""
    with av.open(path, "w") as file:
        for copy in range(times):
            with av.open(source) as original:
                [given] = original.streams.video
                stream = file.streams.video[0] if copy else file.add_stream_from_template(given)
                for packet in original.demux(given):
                    if packet.size:
                        packet.pts, packet.dts = (time + copy * given.duration for time in (packet.pts, packet.dts))
                        packet.stream = stream
                        file.mux(packet)


def native(video: Path, sampling: Sampling, cache: Path) -> Path:
    return Clip.of(sampled_frames(Found(video), sampling, cache / "frames")).file("perf", in_pairs=True)


def cost(name: str, video: Path, sampling: Sampling, cache: Path) -> None:
    def seconds(work: Callable[[], object], *, is_first: bool) -> float:
        if is_first:
            shutil.rmtree(cache, ignore_errors=True)
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    rounds = [
        (
            seconds(lambda: sampled_frames(Found(video), sampling, cache / "frames"), is_first=True),
            seconds(lambda: native(video, sampling, cache), is_first=True),
            seconds(lambda: native(video, sampling, cache), is_first=False),
        )
        for _ in range(ROUNDS)
    ]
    frames, clip, again = (1000 * statistics.median(column) for column in zip(*rounds, strict=True))
    print(f"{name}: frames {frames:.0f} ms, a native clip {clip:.0f} ms, and for each further question {again:.0f} ms")
    print(f"  a native clip costs {clip / frames:.2f} times as much (target: 2 or less)")


def peak_mb(video: Path) -> float:
    """Prepare a native clip in a new process."""
    return float(subprocess.check_output([sys.executable, __file__, video]))


def measure(folder: Path) -> None:
    cache, minute, sampled, hour = (folder / name for name in ("cache", "minute.mp4", "sampled.mp4", "hour.mp4"))
    write_pan(minute, 60 * RATE, RATE)
    write_pan(sampled, 30, 1)
    write_repeated(minute, hour, 60)
    cost(f"{FRAMES} frames of 60 s", minute, SamplingInTime(FRAMES), cache)
    cost("all 30 frames of a video, as in SIBench", sampled, Sampling(), cache)
    shutil.rmtree(cache)
    short, long = peak_mb(minute), peak_mb(hour)
    print(f"peak memory: {short:.0f} MB for a minute, {long:.0f} MB for an hour ({hour.stat().st_size / 1e6:.0f} MB)")
    print(f"  {long / short:.2f} times as much for 60 times the length")


def main() -> None:
    if sys.argv[1:]:
        video = Path(sys.argv[1])
        native(video, SamplingInTime(FRAMES), video.with_name("cache"))
        print(peak_of_this_process())
        return
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SPATIAL_TASKS_CACHE"] = f"{folder}/cache"
        measure(Path(folder))


def peak_of_this_process() -> float:
    """Read Linux's high-water mark. That of `getrusage` starts from the parent's."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) / 1024


if __name__ == "__main__":
    main()
