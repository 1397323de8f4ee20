task: spatial_fresh_hard
include: _spatial_task.yaml
process_docs: !function spatial_tasks.hosts.lmms.task_config.process_docs_of_spatial_fresh_hard
process_results: !function spatial_tasks.hosts.lmms.hooks.process_results
metric_list: !function spatial_tasks.hosts.lmms.task_config.metric_list_of_spatial_fresh_hard
generation_kwargs:
  max_new_tokens: 2048
  temperature: 0
  do_sample: false
  num_beams: 1
  until: []
metadata:
  version: 1
  benchmark: fresh_hard
  subset: hard
  rows: 1020
  download: nothing
  conditions: [blind, circular, cot, twin]
  parts:
    measurement: {category: Measurement, rows: 120}
    comparison: {category: Comparison, rows: 120}
    objects: {category: Objects, rows: 180}
    camera: {category: Camera, rows: 120}
    matching: {category: Matching, rows: 60}
    maps_and_rotations: {category: Maps and rotations, rows: 180}
    perspective: {category: Perspective, rows: 180}
    planning: {category: Planning, rows: 60}
    absolute_depth: {family: absolute_depth, rows: 60}
    absolute_distance: {family: absolute_distance, rows: 60}
    relative_depth: {family: relative_depth, rows: 60}
    relative_distance: {family: relative_distance, rows: 60}
    counting: {family: counting, rows: 60}
    relative_position: {family: relative_position, rows: 60}
    view_identification: {family: view_identification, rows: 60}
    camera_extrinsics: {family: camera_extrinsics, rows: 60}
    camera_motion: {family: camera_motion, rows: 60}
    point_tracking: {family: point_tracking, rows: 60}
    view_matching: {family: view_matching, rows: 60}
    rotation_2d: {family: rotation_2d, rows: 60}
    rotation_3d: {family: rotation_3d, rows: 60}
    object_perspective: {family: object_perspective, rows: 60}
    across_views: {family: across_views, rows: 60}
    multi_step: {family: multi_step, rows: 60}
    maze: {family: maze, rows: 60}
