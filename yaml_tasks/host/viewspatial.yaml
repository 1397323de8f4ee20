title: ViewSpatial-Bench
host_task: viewspatial
host_metric: overall_accuracy
logs: [ViewSpatialBench]
rows: 5712
conditions: [blind, circular, cot, mirror]
fields:
  question: question
  options: choices|candidates
  gold: answer
  media: images
  cluster: {field: image_path.0|image_path, pattern: "scene\\d+|\\d{12}"}  # ScanNet's scene, or COCO's photo.
  categories: question_type
parts:
  camera_relative_direction: {question_type: Camera perspective - Relative Direction}
  camera_object_orientation: {question_type: Camera perspective - Object View Orientation}
  person_relative_direction: {question_type: Person perspective - Relative Direction}
  person_object_orientation: {question_type: Person perspective - Object View Orientation}
  person_scene_simulation: {question_type: Person perspective - Scene Simulation Relative Direction}
