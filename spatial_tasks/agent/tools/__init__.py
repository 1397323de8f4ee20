"""The twelve capabilities of SpatialScore's agent (Wu et al., arXiv 2505.17012). Where one is unsure, it refuses."""

from spatial_tasks.agent.tools import camera, matching, objects, space

TOOLS = (
    *(objects.localize_objects, objects.count_objects, objects.segment_object),
    *(matching.optical_flow, matching.match_points, matching.estimate_homography),
    *(camera.camera_extrinsics, camera.camera_intrinsics),
    *(space.metric_depth, space.distance_3d, space.box_3d, space.object_orientation),
)
