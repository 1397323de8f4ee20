title: CV-Bench
host_task: cv_bench
host_metric: cv_bench_acc
rows: 2638
conditions: [blind, circular, cot, mirror]
fields:
  id: idx|id|index
  question: question
  options: choices
  gold: answer
  media: image
  cluster: source_filename
  categories: {task: task|category, type: type|split, source: source}
weighting: [type, source]  # Half for 3D, and a quarter for each of the two sources of 2D.
host_weighting: []
parts:
  count: {task: Count, rows: 788}
  relation: {task: Relation, rows: 650}
  depth: {task: Depth, rows: 600, without: [mirror]}
  distance: {task: Distance, rows: 600, without: [mirror]}
variants:
  cv_bench_2d: {title: CV-Bench 2D, rows: 1438, parts: {}, logs: [CV-Bench-2D]}
  cv_bench_3d: {title: CV-Bench 3D, rows: 1200, parts: {}, logs: [CV-Bench-3D], conditions: [blind, circular, cot]}
