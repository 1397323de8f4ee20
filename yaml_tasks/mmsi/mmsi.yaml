task: mmsi
include: ../_spatial_task.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.mmsi
metric_list: !function spatial_tasks.hosts.lmms.metrics.mmsi
generation_kwargs:
  max_new_tokens: 2048
  temperature: 0
  do_sample: false
  num_beams: 1
  until: []
metadata:
  version: 2
  benchmark: mmsi
  subset: test
  rows: 1000
  download: up to about 1 GB
