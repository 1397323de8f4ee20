task: spatialmqa
include: ../_spatial_task.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialmqa
metric_list: !function spatial_tasks.hosts.lmms.metrics.spatialmqa
generation_kwargs:  # The authors' settings for GPT-4o and Gemini.
  max_new_tokens: 500
  temperature: 0.5
  do_sample: true
  until: []
metadata:
  version: 1
  benchmark: spatialmqa
  subset: test
  rows: 1076
  download: about 170 MB
