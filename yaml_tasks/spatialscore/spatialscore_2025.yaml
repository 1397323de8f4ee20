task: spatialscore_2025
include: ../_spatial_task.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_2025
metric_list: !function spatial_tasks.hosts.lmms.metrics.spatialscore_2025
generation_kwargs:
  max_new_tokens: 1024
  temperature: 0
  do_sample: false
  num_beams: 1
  until: []
metadata:
  version: 2
  benchmark: spatialscore_2025
  subset: full
  rows: 28093
  download: about 11 GB
