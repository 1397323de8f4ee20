"""The question families. Each is a function from a Scene and a source of randomness to a question, or to None."""

from collections.abc import Callable
from random import Random

from spatial_tasks.generate.drafts import Draft
from spatial_tasks.generate.families import cameras, comparisons, maps, matching, measures, presence, rotations, sides
from spatial_tasks.generate.world import Scene

Family = Callable[[Scene, Random], Draft | None]

CATEGORIES: dict[str, tuple[Family, ...]] = {
    "Measurement": (measures.absolute_depth, measures.absolute_distance, measures.absolute_size, measures.box_3d),
    "Comparison": (comparisons.relative_depth, comparisons.relative_distance, comparisons.relative_size),
    "Objects": (presence.existence, presence.counting, sides.relative_position, sides.view_identification),
    "Camera": (cameras.camera_intrinsics, cameras.camera_extrinsics, cameras.camera_motion),
    "Matching": (matching.homography, matching.point_tracking),
    "Maps and rotations": (maps.spatial_map, maps.view_matching, rotations.rotation_2d, rotations.rotation_3d),
    "Perspective": (sides.object_perspective, sides.across_views, sides.multi_step),
}
FAMILIES = {family.__name__: family for families in CATEGORIES.values() for family in families}
