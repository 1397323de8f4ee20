task: spatial_demo
include: _spatial_task.yaml
process_docs: !function spatial_tasks.hosts.lmms.task_config.process_docs_of_spatial_demo
process_results: !function spatial_tasks.hosts.lmms.hooks.process_results
metric_list: !function spatial_tasks.hosts.lmms.task_config.metric_list_of_spatial_demo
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
  conditions: [blind, circular, cot, mirror, one_frame, shuffled]
