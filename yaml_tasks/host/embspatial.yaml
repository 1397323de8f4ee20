title: EmbSpatial-Bench
host_task: embspatial
host_metric: embspatial_acc
logs: [EmbSpatialBench]
tested: false
rows: 3640
conditions: [blind, circular, cot, mirror]
fields:
  id: question_id|id|index
  question: question
  options: answer_options|options
  gold: answer
  media: image
  categories: {relation: relation|sub_task, data_source: data_source}
gold_is: index_from_0
parts:
  ai2thor: {data_source: ai2thor}
  mp3d: {data_source: mp3d}
  scannet: {data_source: scannet}
