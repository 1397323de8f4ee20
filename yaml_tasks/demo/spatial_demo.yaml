task: spatial_demo
include: ../_spatial_task.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatial_demo
generation_kwargs:
  max_new_tokens: 32
  temperature: 0
  do_sample: false
  until: []
metric_list:
  - &mean {metric: score, aggregation: mean, higher_is_better: true}
  - {<<: *mean, metric: official_score}
  - {<<: *mean, metric: unread, higher_is_better: false}
  - {<<: *mean, metric: failed, higher_is_better: false}
  - {<<: *mean, metric: score_counting}
  - {<<: *mean, metric: score_left_right}
  - {<<: *mean, metric: score_support}
  - {<<: *mean, metric: score_depth}
  - {<<: *mean, metric: score_distance}
  - {<<: *mean, metric: score_area}
  - {<<: *mean, metric: score_camera_motion}
  - {<<: *mean, metric: score_object_motion}
metadata:
  version: 1
  benchmark: demo
  subset: all
  rows: 32
