title: ERQA
host_task: erqa
host_metric: erqa_acc
logs: [ERQA]
tested: false
rows: 400
conditions: [blind, circular, cot]  # Its images have points, arrows and letters drawn in.
fields:
  id: question_id|id|index
  question: {field: question|input, pattern: "(?s)^(.+?)\\s*(?:Please answer directly.*)?$"}
  gold: answer
  media: images
  categories: {question_type: question_type|sub_task|category}
