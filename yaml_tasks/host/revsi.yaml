title: ReVSI
host_task: revsi_32_frame
host_metric: overall_acc
tested: false
frames: 32  # Each of the videos has just the frames that its golds were made for.
conditions: [blind, circular, cot, mirror, one_frame, shuffled]
fields:
  question: question
  options: options
  gold: ground_truth
  media: "{num_frames}_frame/{scene_id}.mp4"
  cluster: scene_id
  categories:
    task: {field: question_type, pattern: "(.+?)(?:_single|_multiple|_closest|_farthest|_(?:for|back)ward_.*)?$"}
    question_type: question_type
answers:
  object_counting: {kind: count}
grading: {count: mra}
weighting: [task, question_type]
parts:
  object_counting: {task: object_counting, without: [circular]}
  object_abs_distance: {task: object_abs_distance, without: [circular]}
  object_size_estimation: {task: object_size_estimation, without: [circular]}
  room_size_estimation: {task: room_size_estimation, without: [circular]}
  object_rel_distance: {task: object_rel_distance}
  object_rel_direction: {task: object_rel_direction}
  route_planning: {task: route_planning}
variants:
  revsi_16_frame: {title: ReVSI (16 frames), frames: 16}
  revsi_64_frame: {title: ReVSI (64 frames), frames: 64}
  revsi_all_frame:
