"""Generated questions about images, at the hardest level."""

from typing import ClassVar

from spatial_tasks.benchmarks.generated import GeneratedTest, breakdowns_for
from spatial_tasks.benchmarks.generated.keeping import Recipe

_FAMILIES = (
    *("absolute_depth", "absolute_distance"),
    *("relative_depth", "relative_distance"),
    *("counting", "relative_position", "view_identification"),
    *("camera_extrinsics", "camera_motion"),
    "point_tracking",
    *("view_matching", "rotation_2d", "rotation_3d"),
    *("object_perspective", "across_views", "multi_step"),
    "maze",
)


class FreshHard(GeneratedTest):
    recipe = Recipe(_FAMILIES, per_family=60, levels=(3,), turns=4)
    breakdowns: ClassVar = breakdowns_for(recipe)


BENCHMARK = FreshHard()
