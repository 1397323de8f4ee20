task: mmsi
include: _spatial_task.yaml
process_docs: !function spatial_tasks.hosts.lmms.task_config.process_docs_of_mmsi
process_results: !function spatial_tasks.hosts.lmms.hooks.process_results
metric_list: !function spatial_tasks.hosts.lmms.task_config.metric_list_of_mmsi
generation_kwargs:
  max_new_tokens: 2048
  temperature: 0
  do_sample: false
  num_beams: 1
  until: []
metadata:
  title: MMSI-Bench
  version: 2
  benchmark: mmsi
  subset: test
  rows: 1000
  download: up to about 1 GB
  conditions: [blind, circular, cot, mirror, overlap]
  published_conditions: [blind, circular]
  parts:
    positional_relationship_cam_cam: {category: Positional Relationship (Cam.–Cam.), rows: 93}
    positional_relationship_obj_obj: {category: Positional Relationship (Obj.–Obj.), rows: 94}
    positional_relationship_reg_reg: {category: Positional Relationship (Reg.–Reg.), rows: 81}
    positional_relationship_cam_obj: {category: Positional Relationship (Cam.–Obj.), rows: 86}
    positional_relationship_obj_reg: {category: Positional Relationship (Obj.–Reg.), rows: 85}
    positional_relationship_cam_reg: {category: Positional Relationship (Cam.–Reg.), rows: 83}
    attribute_meas: {category: Attribute (Meas.), rows: 64}
    attribute_appr: {category: Attribute (Appr.), rows: 66}
    motion_cam: {category: Motion (Cam.), rows: 74}
    motion_obj: {category: Motion (Obj.), rows: 76}
    msr: {category: MSR, rows: 198}
