task: spatial_fresh
include: ../_spatial_task.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatial_fresh
metric_list: !function spatial_tasks.hosts.lmms.metrics.spatial_fresh
generation_kwargs:
  max_new_tokens: 512
  temperature: 0
  do_sample: false
  num_beams: 1
  until: []
metadata:
  version: 1
  benchmark: fresh
  subset: test
  rows: 1012
  download: nothing
