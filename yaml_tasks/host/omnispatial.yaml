title: OmniSpatial
host_task: omnispatial_test
host_metric: omnispatial
logs: [OmniSpatialBench*, OmniSpatial-test]
tested: false
conditions: [blind, circular]  # Its prompt already asks for reasoning, and many of its images hold text.
fields:
  question: question
  options: options
  gold: gt
  media: image_path
  categories: {task_type: task_type|task, sub_task_type: sub_task_type|sub_task}
