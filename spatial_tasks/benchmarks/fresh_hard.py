"""Generated questions about images, at the hardest level."""

from typing import ClassVar

from spatial_tasks.benchmarks.generated import GeneratedTest, breakdowns_for
from spatial_tasks.benchmarks.generated.keeping import Recipe

_FAMILIES = (
    *("absolute_depth", "absolute_distance", "camera_extrinsics", "multi_step"),
    *("rotation_3d", "maze", "tangled_cables"),
    *("cube_count", "painted_cubes", "cube_changes"),
)


class FreshHard(GeneratedTest):
    recipe = Recipe(_FAMILIES, per_family=100, levels=(3,), turns=4)
    breakdowns: ClassVar = breakdowns_for(recipe)


BENCHMARK = FreshHard()
