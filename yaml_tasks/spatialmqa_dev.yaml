task: spatialmqa_dev
include: _spatial_task.yaml
process_docs: !function spatial_tasks.hosts.lmms.task_config.process_docs_of_spatialmqa_dev
process_results: !function spatial_tasks.hosts.lmms.hooks.process_results
metric_list: !function spatial_tasks.hosts.lmms.task_config.metric_list_of_spatialmqa_dev
generation_kwargs:  # The authors' scripts have no one setting for decoding. The limit is the one that they gave GPT-4o.
  max_new_tokens: 500
  temperature: 0
  do_sample: false
  num_beams: 1
  until: []
metadata:
  title: SpatialMQA (dev)
  version: 2
  benchmark: spatialmqa
  subset: dev
  rows: 536
  download: about 85 MB
  conditions: [blind, circular, cot, mirror, 1shot, 2shot, 3shot]
