"""The capabilities of SpatialScore's agent (Wu et al., arXiv 2505.17012), and more. Where one is unsure, it refuses."""

from spatial_tasks.agent.tools import camera, floor, matching, objects, space

TOOLS = (
    *(objects.localize_objects, objects.count_objects, objects.find_marks, objects.segment_object),
    *(matching.optical_flow, matching.match_points, matching.estimate_homography),
    *(camera.camera_extrinsics, camera.camera_path, camera.camera_intrinsics),
    *(floor.view_from_above, floor.floor_plan),
    *(space.metric_depth, space.distance_3d, space.box_3d, space.object_orientation, space.object_facing),
)
