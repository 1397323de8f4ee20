"""Our own benchmark of generated questions about images of rendered rooms, at the first level."""

from typing import ClassVar

from spatial_tasks.benchmarks.generated import GeneratedTest, breakdowns_for
from spatial_tasks.benchmarks.generated.keeping import Recipe, questions_of
from spatial_tasks.generate import VERSION
from spatial_tasks.item import Item

_FAMILIES = (
    *("absolute_depth", "absolute_distance", "absolute_size", "box_3d"),
    *("relative_depth", "relative_distance", "relative_size"),
    *("existence", "counting", "relative_position", "view_identification"),
    *("camera_intrinsics", "camera_extrinsics", "camera_motion"),
    *("homography", "point_tracking"),
    *("spatial_map", "view_matching", "rotation_2d", "rotation_3d"),
    *("object_perspective", "across_views", "multi_step"),
)


class Fresh(GeneratedTest):
    recipe = Recipe(_FAMILIES, per_family=44)
    breakdowns: ClassVar = breakdowns_for(recipe)
    training_split = "example"
    flips_every_question = True
    has_only_two_sides = True

    def _items(self, subset: str) -> list[Item]:
        if subset != self.training_split:
            return super()._items(subset)
        items = questions_of(f"{subset}-v{VERSION}-{self.options.test_seed}", self.recipe._replace(per_family=2))
        return [item for item in items if len(item.media) == 1]  # "The first image" would be unclear after two.


BENCHMARK = Fresh()
