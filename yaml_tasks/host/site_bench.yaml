title: SITE
task: spatial_site_bench
host_task: [site_bench_image, site_bench_video]
host_metric: accuracy
rows: 8068
frames: 32
chance_adjusted: true
conditions: [blind, circular, cot, one_frame, shuffled]  # Its sources draw marks and letters into their images.
fields:
  question: question
  options: options|candidates
  gold: answer
  media: visual
  mark: overall
  categories: [category, dataset]
parts:
  3d_information: {category: 3d information understanding}
  counting: {category: counting & existence}
  movement: {category: movement prediction & navigation}
  multi_view: {category: multi-view & cross-image reasoning}
  localization: {category: object localization & positioning}
  relationship: {category: spatial relationship reasoning}
variants:
  site_bench_image: {title: SITE (image), rows: 4449, logs: [SiteBenchImage], conditions: [blind, circular, cot]}
  site_bench_video: {title: SITE (video), rows: 3619, logs: [SiteBenchVideo*], tested: false}
  site_bench_video_multiimage: {rows: 3619, tested: false}
