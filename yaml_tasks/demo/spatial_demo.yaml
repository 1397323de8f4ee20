task: spatial_demo
include: ../_spatial_task.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatial_demo
metric_list: !function spatial_tasks.hosts.lmms.metrics.spatial_demo
generation_kwargs:
  max_new_tokens: 32
  temperature: 0
  do_sample: false
  num_beams: 1
  until: []
metadata:
  version: 2
  benchmark: demo
  subset: all
  rows: 32
  download: nothing
