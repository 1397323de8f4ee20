task: spatialmqa
include: ../_spatial_task.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialmqa
generation_kwargs:  # The authors' settings for GPT-4o and Gemini.
  max_new_tokens: 500
  temperature: 0.5
  do_sample: true
  until: []
metric_list:
  - &mean {metric: score, aggregation: mean, higher_is_better: true}
  - {<<: *mean, metric: official_score}
  - {<<: *mean, metric: unread, higher_is_better: false}
  - {<<: *mean, metric: failed, higher_is_better: false}
  - {<<: *mean, metric: score_out_of_image}
  - {<<: *mean, metric: score_first_person}
  - {<<: *mean, metric: score_third_person}
  - {<<: *mean, metric: score_left_right}
  - {<<: *mean, metric: score_front_behind}
  - {<<: *mean, metric: score_above_below}
  - {<<: *mean, metric: macro_precision, aggregation: !function spatial_tasks.hosts.lmms.hooks.macro_precision }
  - {<<: *mean, metric: macro_recall, aggregation: !function spatial_tasks.hosts.lmms.hooks.macro_recall }
  - {<<: *mean, metric: macro_f1, aggregation: !function spatial_tasks.hosts.lmms.hooks.macro_f1 }
metadata:
  version: 1
  benchmark: spatialmqa
  subset: test
  rows: 1076
