task: spatialscore_vgbench
include: _spatial_task.yaml
process_docs: !function spatial_tasks.hosts.lmms.task_config.process_docs_of_spatialscore_vgbench
process_results: !function spatial_tasks.hosts.lmms.hooks.process_results
metric_list: !function spatial_tasks.hosts.lmms.task_config.metric_list_of_spatialscore_vgbench
generation_kwargs:
  max_new_tokens: 1024
  temperature: 0
  do_sample: false
  num_beams: 1
  until: []
metadata:
  title: VGBench
  version: 2
  benchmark: vgbench
  subset: full
  rows: 6000
  download: 9,883 files of 11 GB
  conditions: [blind, circular, cot]
  parts:
    homography_matrix: {category: Homography Matrix, rows: 1000}
    pose_estimation: {category: Pose Estimation, rows: 550}
    camera: {category: Camera, rows: 500}
    3d_reconstruction: {category: 3D Reconstruction, rows: 550}
    distance: {category: Distance, rows: 600}
    depth: {category: Depth, rows: 1100}
    point_tracking: {category: Point Tracking, rows: 1100, without: [circular]}
    object_position: {category: Object Position, rows: 600}
