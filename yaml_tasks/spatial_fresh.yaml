task: spatial_fresh
include: _spatial_task.yaml
process_docs: !function spatial_tasks.hosts.lmms.task_config.process_docs_of_spatial_fresh
process_results: !function spatial_tasks.hosts.lmms.hooks.process_results
metric_list: !function spatial_tasks.hosts.lmms.task_config.metric_list_of_spatial_fresh
generation_kwargs:
  max_new_tokens: 512
  temperature: 0
  do_sample: false
  num_beams: 1
  until: []
metadata:
  version: 1
  benchmark: fresh
  subset: test
  rows: 1012
  download: nothing
  conditions: [blind, circular, cot, mirror, twin, 1shot, 2shot, 3shot]
  parts:
    measurement: {category: Measurement, rows: 176, without: [mirror]}
    comparison: {category: Comparison, rows: 132}
    objects: {category: Objects, rows: 176}
    camera: {category: Camera, rows: 132}
    matching: {category: Matching, rows: 88, without: [mirror]}
    maps_and_rotations: {category: Maps and rotations, rows: 176, without: [mirror]}
    perspective: {category: Perspective, rows: 132}
    absolute_depth: {family: absolute_depth, rows: 44, without: [mirror]}
    absolute_distance: {family: absolute_distance, rows: 44, without: [mirror]}
    absolute_size: {family: absolute_size, rows: 44, without: [mirror]}
    box_3d: {family: box_3d, rows: 44, without: [mirror]}
    relative_depth: {family: relative_depth, rows: 44}
    relative_distance: {family: relative_distance, rows: 44}
    relative_size: {family: relative_size, rows: 44}
    existence: {family: existence, rows: 44}
    counting: {family: counting, rows: 44}
    relative_position: {family: relative_position, rows: 44}
    view_identification: {family: view_identification, rows: 44}
    camera_intrinsics: {family: camera_intrinsics, rows: 44}
    camera_extrinsics: {family: camera_extrinsics, rows: 44}
    camera_motion: {family: camera_motion, rows: 44}
    homography: {family: homography, rows: 44, without: [mirror]}
    point_tracking: {family: point_tracking, rows: 44, without: [mirror]}
    spatial_map: {family: spatial_map, rows: 44, without: [mirror]}
    view_matching: {family: view_matching, rows: 44, without: [mirror]}
    rotation_2d: {family: rotation_2d, rows: 44, without: [mirror]}
    rotation_3d: {family: rotation_3d, rows: 44, without: [mirror]}
    object_perspective: {family: object_perspective, rows: 44}
    across_views: {family: across_views, rows: 44}
    multi_step: {family: multi_step, rows: 44}
