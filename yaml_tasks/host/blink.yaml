title: BLINK
task: spatial_blink
host_task:
  - blink_art_style
  - blink_counting
  - blink_forensic_detection
  - blink_functional_correspondence
  - blink_iq_test
  - blink_jigsaw
  - blink_multi_view_reasoning
  - blink_object_localization
  - blink_relative_depth
  - blink_relative_reflectance
  - blink_semantic_correspondence
  - blink_spatial_relation
  - blink_visual_correspondence
  - blink_visual_similarity
host_metric: blink_acc
logs: [BLINK]
rows: 1901
conditions: [blind, circular, cot]  # Many of its images have letters drawn in, which a mirror would turn round.
fields:
  id: idx|id|index
  question: prompt|question
  options: choices
  gold: answer
  media: [image_1, image_2, image_3, image_4]
  categories:
    sub_task: {field: host_task|category, pattern: "(?:blink_)?(.+)"}
weighting: [sub_task]
parts:  # Where the options are letters in the image, they cannot be rotated.
  art_style: {sub_task: art_style, rows: 117}
  counting: {sub_task: counting, rows: 120}
  forensic_detection: {sub_task: forensic_detection, rows: 132}
  functional_correspondence: {sub_task: functional_correspondence, rows: 130, without: [circular]}
  iq_test: {sub_task: iq_test, rows: 150, without: [circular]}
  jigsaw: {sub_task: jigsaw, rows: 150}
  multi_view_reasoning: {sub_task: multi_view_reasoning, rows: 133}
  object_localization: {sub_task: object_localization, rows: 122, without: [circular]}
  relative_depth: {sub_task: relative_depth, rows: 124, without: [circular]}
  relative_reflectance: {sub_task: relative_reflectance, rows: 134, without: [circular]}
  semantic_correspondence: {sub_task: semantic_correspondence, rows: 139, without: [circular]}
  spatial_relation: {sub_task: spatial_relation, rows: 143}
  visual_correspondence: {sub_task: visual_correspondence, rows: 172, without: [circular]}
  visual_similarity: {sub_task: visual_similarity, rows: 135}
