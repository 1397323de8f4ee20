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
  rows: 1000
  download: nothing
  conditions: [blind, circular, cot, twin]
  parts:
    measurement: {category: Measurement, rows: 200}
    camera: {category: Camera, rows: 100}
    perspective: {category: Perspective, rows: 100}
    maps_and_rotations: {category: Maps and rotations, rows: 100}
    planning: {category: Planning, rows: 100}
    tracing: {category: Tracing, rows: 100}
    solids: {category: Solids, rows: 300}
    absolute_depth: {family: absolute_depth, rows: 100}
    absolute_distance: {family: absolute_distance, rows: 100}
    camera_extrinsics: {family: camera_extrinsics, rows: 100}
    multi_step: {family: multi_step, rows: 100}
    rotation_3d: {family: rotation_3d, rows: 100}
    maze: {family: maze, rows: 100}
    tangled_cables: {family: tangled_cables, rows: 100}
    cube_count: {family: cube_count, rows: 100}
    painted_cubes: {family: painted_cubes, rows: 100}
    cube_changes: {family: cube_changes, rows: 100}
