task: spatial_probe
include: _spatial_task.yaml
process_docs: !function spatial_tasks.hosts.lmms.task_config.process_docs_of_spatial_probe
process_results: !function spatial_tasks.hosts.lmms.hooks.process_results
metric_list: !function spatial_tasks.hosts.lmms.task_config.metric_list_of_spatial_probe
generation_kwargs:  # A model that does not think needs a word, and one that does needs room.
  max_new_tokens: 1024
  temperature: 0
  do_sample: false
  num_beams: 1
  until: []
metadata:
  version: 2
  benchmark: probe
  subset: all
  rows: 54
  download: nothing
  conditions: []
  parts:
    video: {clips: video, rows: 16}
