task: sibench
include: _spatial_task.yaml
process_docs: !function spatial_tasks.hosts.lmms.task_config.process_docs_of_sibench
process_results: !function spatial_tasks.hosts.lmms.hooks.process_results
metric_list: !function spatial_tasks.hosts.lmms.task_config.metric_list_of_sibench
generation_kwargs:  # Ours. The authors leave these to each model wrapper.
  max_new_tokens: 1024
  temperature: 0
  do_sample: false
  num_beams: 1
  until: []
metadata:
  title: SIBench
  version: 3
  benchmark: sibench
  subset: full
  rows: 8888
  rows_inferred: true
  download: unknown size
  conditions: [blind, circular, cot, mirror, one_frame, shuffled]
  parts:
    reach_prediction: {setting: Reach Prediction, rows: 40, without: [one_frame, shuffled]}
    height: {setting: Height, rows: 600, without: [one_frame, shuffled]}
    existence: {setting: Existence, rows: 40, without: [one_frame, shuffled]}
    occlusion: {setting: Occlusion, rows: 500, without: [one_frame, shuffled]}
    object_shape: {setting: Object Shape, rows: 130, without: [one_frame, shuffled]}
    counting: {setting: Counting, rows: 238}
    object_size_estimation: {setting: Object Size Estimation, rows: 468}
    spatial_compatibility: {setting: Spatial Compatibility, rows: 214, without: [one_frame, shuffled]}
    coordinate_conversion: {setting: Coordinate Conversion, rows: 800, without: [one_frame, shuffled]}
    trajectory_description: {setting: Trajectory Description, rows: 78}
    geometric_reasoning: {setting: Geometric Reasoning, rows: 252, without: [one_frame, shuffled]}
    spatial_imagination: {setting: Spatial Imagination, rows: 400, without: [one_frame, shuffled]}
    spatial_grid: {setting: Spatial Grid, rows: 400, without: [one_frame, shuffled]}
    temporal_appearance_order: {setting: Temporal Appearance Order, rows: 11}
    multi_view_reasoning: {setting: Multi-View Reasoning, rows: 943, without: [one_frame, shuffled]}
    situational_qa: {setting: Situational QA, rows: 897, without: [one_frame, shuffled]}
    velocity_acceleration: {setting: Velocity Acceleration, rows: 595}
    relative_distance: {setting: Relative Distance, rows: 676, without: [one_frame, shuffled]}
    camera_pose: {setting: Camera Pose, rows: 344}
    spatial_relation: {setting: Spatial Relation, rows: 482, without: [one_frame, shuffled]}
    object_localization: {setting: Object Localization, rows: 321}
    maze_navigation: {setting: Maze Navigation, rows: 400, without: [one_frame, shuffled]}
    route_planning: {setting: Route Planning, rows: 59}
    basic_perception: {level: Basic Perception, rows: 2016}
    spatial_understanding: {level: Spatial Understanding, rows: 6413}
    planning: {level: Planning, rows: 459}
