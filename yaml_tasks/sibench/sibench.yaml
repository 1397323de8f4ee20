task: sibench
include: ../_spatial_task.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.sibench
metric_list: !function spatial_tasks.hosts.lmms.metrics.sibench
generation_kwargs:  # Ours. The authors leave these to each model wrapper.
  max_new_tokens: 1024
  temperature: 0
  do_sample: false
  num_beams: 1
  until: []
metadata:
  version: 2
  benchmark: sibench
  subset: full
  rows: 8888
  rows_inferred: true
  download: unknown size
