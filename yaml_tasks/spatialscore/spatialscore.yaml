task: spatialscore
include: ../_spatial_task.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore
metric_list: !function spatial_tasks.hosts.lmms.metrics.spatialscore
generation_kwargs:
  max_new_tokens: 512
  temperature: 0
  do_sample: false
  num_beams: 1
  until: []
metadata:
  version: 2
  benchmark: spatialscore_2026
  subset: all
  rows: 5025
  download: up to 16 GB
