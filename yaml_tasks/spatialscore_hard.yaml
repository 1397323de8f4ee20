task: spatialscore_hard
include: _spatial_task.yaml
process_docs: !function spatial_tasks.hosts.lmms.task_config.process_docs_of_spatialscore_hard
process_results: !function spatial_tasks.hosts.lmms.hooks.process_results
metric_list: !function spatial_tasks.hosts.lmms.task_config.metric_list_of_spatialscore_hard
generation_kwargs:
  max_new_tokens: 1024
  temperature: 0
  do_sample: false
  num_beams: 1
  until: []
metadata:
  title: SpatialScore-Hard
  version: 2
  benchmark: spatialscore_2025
  subset: hard
  rows: 1400
  download: 2,511 files of 11 GB
  conditions: [blind, circular, cot, mirror, one_frame, shuffled]
  parts:
    counting: {category: Counting, rows: 142}
    object_localization: {category: Object Localization, rows: 175, without: [one_frame, shuffled]}
    3d_positional_relation: {category: 3D Positional Relation, rows: 214}
    depth_and_distance: {category: Depth and Distance, rows: 175, without: [mirror]}
    object_properties: {category: Object Properties, rows: 175}
    camera_and_image_transformation: {category: Camera and Image Transformation, rows: 175, without: [mirror, one_frame, shuffled]}
    point_and_object_tracking: {category: Point and Object Tracking, rows: 169, without: [mirror, one_frame, shuffled]}
    others: {category: Others, rows: 175}
