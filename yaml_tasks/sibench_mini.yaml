task: sibench_mini
include: _spatial_task.yaml
process_docs: !function spatial_tasks.hosts.lmms.task_config.process_docs_of_sibench_mini
process_results: !function spatial_tasks.hosts.lmms.hooks.process_results
metric_list: !function spatial_tasks.hosts.lmms.task_config.metric_list_of_sibench_mini
generation_kwargs:  # Ours. The authors leave these to each model wrapper.
  max_new_tokens: 1024
  temperature: 0
  do_sample: false
  num_beams: 1
  until: []
metadata:
  title: SIBench-mini
  version: 3
  benchmark: sibench
  subset: mini
  rows: 861
  rows_inferred: true
  download: unknown size
  conditions: [blind, circular, cot, mirror, one_frame, shuffled]
