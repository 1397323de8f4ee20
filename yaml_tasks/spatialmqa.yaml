task: spatialmqa
include: _spatial_task.yaml
process_docs: !function spatial_tasks.hosts.lmms.task_config.process_docs_of_spatialmqa
process_results: !function spatial_tasks.hosts.lmms.hooks.process_results
metric_list: !function spatial_tasks.hosts.lmms.task_config.metric_list_of_spatialmqa
generation_kwargs:  # The authors' scripts have no one setting for decoding. The limit is the one that they gave GPT-4o.
  max_new_tokens: 500
  temperature: 0
  do_sample: false
  num_beams: 1
  until: []
metadata:
  title: SpatialMQA
  version: 2
  benchmark: spatialmqa
  subset: test
  rows: 1076
  download: about 170 MB
  conditions: [blind, circular, cot, mirror, 1shot, 2shot, 3shot]
  published_conditions: [blind, 1shot, 2shot, 3shot]
  parts:
    out_of_image: {perspective: Out of image, rows: 451}
    first_person: {perspective: First person, rows: 591}
    third_person: {perspective: Third person, rows: 34}
    left_right: {axis: Left/right, rows: 575}
    front_behind: {axis: Front/behind, rows: 312}
    above_below: {axis: Above/below, rows: 189}
