"""What the conditions for video questions share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from spatial_tasks.benchmarks import Benchmark
from spatial_tasks.conditions.base import Condition
from spatial_tasks.item import Item, MediaPath, Prompt


class OnVideos(Condition, ABC):
    """A video is either a file, whose frames `media` changes, or ready-made frames, which the prompt lists."""

    needs = "questions about a video"
    suits_most_tasks = False
    leaves_out = True

    @staticmethod
    def left_out(benchmark: Benchmark, items: Sequence[Item]) -> dict[str, str]:
        return {item.id: "no video" for item in items if not benchmark.is_about_a_video(item)}

    @abstractmethod
    def shown_frames(self, frames: Sequence[str]) -> tuple[str, ...]:
        """Return the paths to show in place of a video's ready-made frames."""

    def prompt(self, item: Item) -> Prompt:
        if self.benchmark.has_ready_made_frames(item):
            return super().prompt(item.model_copy(update={"media": self.shown_frames(item.media)}))
        return Prompt(tuple(map(self._with_prefix, super().prompt(item).parts)))

    def _with_prefix(self, part: str | MediaPath) -> str | MediaPath:
        if isinstance(part, MediaPath) and self.benchmark.is_video(part.path):
            return MediaPath(self.prefix + part.path)
        return part
