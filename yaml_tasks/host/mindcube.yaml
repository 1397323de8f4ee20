title: MindCube-Tiny
host_task: mindcube_tiny
host_metric: overall_accuracy
logs: [MindCubeBench_tiny_raw_qa]
rows: 1050
conditions: [blind, circular, cot]  # Its views are named by their order round a room, which a mirror would reverse.
fields:
  id: id
  question: {field: input_prompt|input, pattern: "(?s)(?:.*\\[Question\\]\\s*)?(.+)"}
  gold: gt_answer
  media: images
  cluster: {field: id, pattern: "^[a-z]+_[^_]+"}
  categories:
    setting: {field: id|type|category, pattern: "^(among|around|rotation)"}
parts:
  among: {setting: among}
  around: {setting: around}
  rotation: {setting: rotation}
variants:
  mindcube_full: {title: MindCube, rows: 21154, logs: [MindCubeBench_raw_qa]}
