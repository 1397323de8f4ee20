"""Generated questions about walks, motion and routes, at all three levels."""

from typing import ClassVar

from spatial_tasks.benchmarks.generated import GeneratedTest, breakdowns_for
from spatial_tasks.benchmarks.generated.keeping import Recipe
from spatial_tasks.generate.registry import LEVELS

_FAMILIES = (
    *("appearance_order", "walk_counting", "unseen_distance", "unseen_direction", "room_size"),
    *("speed", "displacement", "trajectory_shape"),
    *("route_walked", "route_planning", "maze_in_the_dark"),
)


class FreshVideo(GeneratedTest):
    recipe = Recipe(_FAMILIES, per_family=30, levels=LEVELS, per_scene=10, turns=4)
    breakdowns: ClassVar = breakdowns_for(recipe) | {"level": tuple(f"Level {level}" for level in LEVELS)}

    def settings(self) -> dict[str, int | bool | str]:
        return self.options.video_settings


BENCHMARK = FreshVideo()
