task: spatialscore_2025
include: _spatial_task.yaml
process_docs: !function spatial_tasks.hosts.lmms.task_config.process_docs_of_spatialscore_2025
process_results: !function spatial_tasks.hosts.lmms.hooks.process_results
metric_list: !function spatial_tasks.hosts.lmms.task_config.metric_list_of_spatialscore_2025
generation_kwargs:
  max_new_tokens: 1024
  temperature: 0
  do_sample: false
  num_beams: 1
  until: []
metadata:
  title: SpatialScore (2025)
  version: 2
  benchmark: spatialscore_2025
  subset: full
  rows: 28093
  download: about 11 GB
  conditions: [blind, circular, cot, mirror, one_frame, shuffled]
  parts:
    counting: {category: Counting, rows: 1493}
    object_localization: {category: Object Localization, rows: 3881, without: [one_frame, shuffled]}
    3d_positional_relation: {category: 3D Positional Relation, rows: 8747}
    depth_and_distance: {category: Depth and Distance, rows: 4994}
    object_properties: {category: Object Properties, rows: 2096}
    camera_and_image_transformation: {category: Camera and Image Transformation, rows: 3333, without: [mirror, one_frame, shuffled]}
    point_and_object_tracking: {category: Point and Object Tracking, rows: 1672, without: [mirror, one_frame, shuffled]}
    others: {category: Others, rows: 1877}
