# Our own `mmsi` asks the same questions, and has parts, more conditions and the published scores.
title: MMSI-Bench
host_task: mmsi_bench
host_metric: average
tested: false
rows: 1000
conditions: [blind, circular, cot]
fields:
  id: id
  question: question
  gold: answer
  media: images
  categories: question_type
