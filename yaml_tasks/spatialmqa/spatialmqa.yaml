task: spatialmqa
include: ../_spatial_task.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialmqa
metric_list: !function spatial_tasks.hosts.lmms.metrics.spatialmqa
generation_kwargs:  # The authors' scripts have no one setting for decoding. The limit is the one that they gave GPT-4o.
  max_new_tokens: 500
  temperature: 0
  do_sample: false
  num_beams: 1
  until: []
metadata:
  version: 2
  benchmark: spatialmqa
  subset: test
  rows: 1076
  download: about 170 MB
