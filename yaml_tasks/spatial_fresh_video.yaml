task: spatial_fresh_video
include: _spatial_task.yaml
process_docs: !function spatial_tasks.hosts.lmms.task_config.process_docs_of_spatial_fresh_video
process_results: !function spatial_tasks.hosts.lmms.hooks.process_results
metric_list: !function spatial_tasks.hosts.lmms.task_config.metric_list_of_spatial_fresh_video
generation_kwargs:
  max_new_tokens: 2048
  temperature: 0
  do_sample: false
  num_beams: 1
  until: []
metadata:
  version: 1
  benchmark: fresh_video
  subset: video
  rows: 990
  frames: 32
  download: nothing
  conditions: [blind, circular, cot, one_frame, shuffled, twin]
  parts:
    walks: {category: Walks, rows: 450}
    motion: {category: Motion, rows: 270}
    planning: {category: Planning, rows: 270}
    appearance_order: {family: appearance_order, rows: 90}
    walk_counting: {family: walk_counting, rows: 90}
    unseen_distance: {family: unseen_distance, rows: 90}
    unseen_direction: {family: unseen_direction, rows: 90}
    room_size: {family: room_size, rows: 90}
    speed: {family: speed, rows: 90}
    displacement: {family: displacement, rows: 90}
    trajectory_shape: {family: trajectory_shape, rows: 90}
    route_walked: {family: route_walked, rows: 90}
    route_planning: {family: route_planning, rows: 90}
    maze_in_the_dark: {family: maze_in_the_dark, rows: 90}
    level_1: {level: Level 1, rows: 330}
    level_2: {level: Level 2, rows: 330}
    level_3: {level: Level 3, rows: 330}
