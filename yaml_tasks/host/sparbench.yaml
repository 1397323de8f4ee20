title: SPAR-Bench
host_task: sparbench
host_metric: sparbench_score
logs: [SparBench]
tested: false
rows: 7207
conditions: [blind, circular, cot]  # Its images have points and boxes drawn in.
fields:
  question: {field: question, pattern: "(?s)^\\s*(.+?)\\s*(?:Your answer can only include.*)?$"}
  gold: answer
  media: image
  mark: accuracy|MRA:.5:.95:.05|vci_metric
  categories:
    task: task
    level:
      field: task
      groups:
        low: [depth_prediction_oc, depth_prediction_oo, depth_prediction_oc_mv, depth_prediction_oo_mv,
              distance_prediction_oc, distance_prediction_oo, distance_prediction_oc_mv, distance_prediction_oo_mv]
        middle: [view_change_infer, position_matching, camera_motion_infer]
        high: [obj_spatial_relation_oo, obj_spatial_relation_oc_mv, obj_spatial_relation_oo_mv, spatial_imagination_oc,
               spatial_imagination_oo, spatial_imagination_oc_mv, spatial_imagination_oo_mv, distance_infer_center_oo,
               distance_infer_center_oo_mv]
answers:
  low: {kind: length, unit: m}
  view_change_infer: {kind: marked_by_the_host}  # Five signed amounts in one line.
weighting: [task]
parts:
  low: {level: low, without: [circular]}
  middle: {level: middle}
  high: {level: high}
variants:
  sparbench_tiny: {title: SPAR-Bench-Tiny, rows: 0, logs: [SparBench_tiny]}
