include: ../_spatial_task.yaml
generation_kwargs:
  max_new_tokens: 1024
  temperature: 0
  do_sample: false
  num_beams: 1
  until: []  # The host's default would cut a reply at its first blank line.
metric_list:
  - &mean {metric: score, aggregation: mean, higher_is_better: true}
  - {<<: *mean, metric: official_score}
  - {<<: *mean, metric: unread, higher_is_better: false}
  - {<<: *mean, metric: failed, higher_is_better: false}
  - {<<: *mean, metric: paper_score}
  - {<<: *mean, metric: score_counting}
  - {<<: *mean, metric: score_object_localization}
  - {<<: *mean, metric: score_3d_positional_relation}
  - {<<: *mean, metric: score_depth_and_distance}
  - {<<: *mean, metric: score_object_properties}
  - {<<: *mean, metric: score_camera_and_image_transformation}
  - {<<: *mean, metric: score_point_and_object_tracking}
  - {<<: *mean, metric: score_others}
metadata:
  benchmark: spatialscore_2025
