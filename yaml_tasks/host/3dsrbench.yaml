title: 3DSRBench
host_task: 3dsrbench
host_metric: vanilla_accuracy
logs: [3DSRBench]
rows: 5157
conditions: [blind, circular, cot, mirror]
fields:
  id: index
  question: question
  options: [A, B, C, D]
  gold: answer
  media: image
  cluster: {field: image_path|image_url|qid|index, pattern: "\\d{12}|^[0-9A-Z]{8}"}  # COCO's photo, or a flipped pair.
  categories:
    group: {field: category, pattern: "^(height|location|orientation|multi_object)"}
    category: category
parts:
  height: {group: height}
  location: {group: location}
  orientation: {group: orientation}
  multi_object: {group: multi_object}
variants:
  # For logs. To ask the rotations, spatial_3dsrbench_circular makes its own.
  3dsrbench_circular:
    host_metric: circular_accuracy
    fields:
      id: {field: qid, pattern: "^.{8}(?:-flip)?"}
      rotation: {field: qid, pattern: "-(\\d+)$"}
