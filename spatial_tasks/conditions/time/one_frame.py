"""Show only the middle frame of each video, as an image."""

from collections.abc import Sequence
from dataclasses import replace

from spatial_tasks.benchmarks import Benchmark
from spatial_tasks.conditions.time.on_videos import OnVideos
from spatial_tasks.item import Item


class OneFrame(OnVideos):
    name = "one_frame"
    change = "showing only the middle frame of each video"
    check_title = "One frame"

    def __init__(self, benchmark: Benchmark, items: Sequence[Item]) -> None:
        options = replace(benchmark.options, frames=1, video="frames")
        super().__init__(benchmark.at(benchmark.subset, options), items)

    def shown_frames(self, frames: Sequence[str]) -> tuple[str, ...]:
        return (frames[len(frames) // 2],)

    def is_video(self, path: str) -> bool:
        return False
