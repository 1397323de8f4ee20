title: VSI-Bench
host_task: vsibench
host_metric: vsibench_overall
logs: [VSI-Bench, VSI-Bench_*]
rows: 5130
frames: 32
conditions: [blind, circular, cot, mirror, one_frame, shuffled]
fields:
  id: id|index
  question: question
  options: options|candidates
  gold: ground_truth|answer
  media: "{dataset}/{scene_name}.mp4"
  cluster: scene_name|video
  categories:
    task: {field: question_type, pattern: "(.+?)(?:_easy|_medium|_hard)?$"}
    question_type: question_type
answers:
  object_counting: {kind: count, grading: mra}
  object_abs_distance: {kind: length, unit: m}
  object_size_estimation: {kind: length, unit: cm}
  room_size_estimation: {kind: number, unit: m2}
weighting: [task, question_type]
parts:
  object_counting: {task: object_counting, rows: 565, without: [circular]}
  object_abs_distance: {task: object_abs_distance, rows: 834, without: [circular]}
  object_size_estimation: {task: object_size_estimation, rows: 953, without: [circular]}
  room_size_estimation: {task: room_size_estimation, rows: 288, without: [circular]}
  object_rel_distance: {task: object_rel_distance, rows: 710}
  object_rel_direction: {task: object_rel_direction, rows: 968}
  route_planning: {task: route_planning, rows: 194}
  obj_appearance_order: {task: obj_appearance_order, rows: 618}
variants:
  vsibench_multiimage: {parts: {}}  # We send any video as images, so this asks as spatial_vsibench does.
  vsibench_pruned: {parts: {}}  # The host configures it exactly as vsibench.
  vsibench_debiased: {title: VSI-Bench-Debiased, rows: 0, logs: [VSI-Bench-Debiased*]}
  vsibench_debiased_multiimage: {rows: 0, parts: {}}
