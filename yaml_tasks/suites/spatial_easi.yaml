# The eight benchmarks of EASI's leaderboard, as its lmms-eval backend runs them. SITE's images and videos are one task.
group: spatial_easi
task:
  - spatial_vsibench
  - spatial_mmsi_bench
  - spatial_mindcube_tiny
  - spatial_viewspatial
  - spatial_site_bench
  - spatial_blink
  - spatial_3dsrbench
  - spatial_embspatial
