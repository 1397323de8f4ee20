task: spatialscore
include: _spatial_task.yaml
process_docs: !function spatial_tasks.hosts.lmms.task_config.process_docs_of_spatialscore
process_results: !function spatial_tasks.hosts.lmms.hooks.process_results
metric_list: !function spatial_tasks.hosts.lmms.task_config.metric_list_of_spatialscore
generation_kwargs:
  max_new_tokens: 512
  temperature: 0
  do_sample: false
  num_beams: 1
  until: []
metadata:
  title: SpatialScore
  version: 2
  benchmark: spatialscore_2026
  subset: all
  rows: 5025
  download: up to 16 GB
  conditions: [blind, circular, cot, mirror, one_frame, shuffled]
  published_conditions: [blind]
  parts:
    mental_animation: {category: Mental Animation, rows: 447, without: [one_frame, shuffled]}
    counting: {category: Counting, rows: 315}
    depth_estimation: {category: Depth Estimation, rows: 520}
    view_reasoning: {category: View Reasoning, rows: 446}
    object_size: {category: Object Size, rows: 559}
    object_localization: {category: Object Localization, rows: 697}
    object_distance: {category: Object Distance, rows: 576}
    object_motion: {category: Object Motion, rows: 415}
    camera: {category: Camera, rows: 778}
    temporal_reasoning: {category: Temporal Reasoning, rows: 272}
    spatial_map: {sub_task: Spatial Map, rows: 220, without: [one_frame, shuffled]}
    maze_navigation: {sub_task: Maze Navigation, rows: 115, without: [one_frame, shuffled]}
    multi_view_projection: {sub_task: Multi-view Projection, rows: 46, without: [one_frame, shuffled]}
    2d_3d_rotation: {sub_task: 2D/3D Rotation, rows: 46, without: [one_frame, shuffled]}
    space_folding: {sub_task: Space Folding, rows: 20, without: [one_frame, shuffled]}
    object_counting: {sub_task: Object Counting, rows: 154}
    video_counting: {sub_task: Video Counting, rows: 111}
    count_with_relation: {sub_task: Count with Relation, rows: 50}
    absolute_depth: {sub_task: Absolute Depth, rows: 325}
    relative_depth: {sub_task: Relative Depth, rows: 195}
    view_perspective: {sub_task: View Perspective, rows: 235}
    orientation: {sub_task: Orientation, rows: 211}
    absolute_size: {sub_task: Absolute Size, rows: 281}
    relative_size: {sub_task: Relative Size, rows: 189}
    size_compatibility: {sub_task: Size Compatibility, rows: 89}
    object_existence: {sub_task: Object Existence, rows: 220}
    spatial_position: {sub_task: Spatial Position, rows: 215}
    3d_object_detection: {sub_task: 3D Object Detection, rows: 212}
    2d_localization: {sub_task: 2D Localization, rows: 50}
    absolute_distance: {sub_task: Absolute Distance, rows: 313}
    relative_distance: {sub_task: Relative Distance, rows: 263}
    point_tracking: {sub_task: Point Tracking, rows: 229}
    object_motion_sub_task: {sub_task: Object Motion, rows: 113}
    velocity_estimation: {sub_task: Velocity Estimation, rows: 73}
    camera_extrinsics: {sub_task: Camera Extrinsics, rows: 262}
    homography_matrix: {sub_task: Homography Matrix, rows: 246, without: [one_frame, shuffled]}
    camera_motion: {sub_task: Camera Motion, rows: 174}
    camera_intrinsics: {sub_task: Camera Intrinsics, rows: 96}
    appearance_order: {sub_task: Appearance Order, rows: 167}
    navigation_route: {sub_task: Navigation Route, rows: 105}
