task: spatialscore_vgbench
include: spatialscore_2025.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_vgbench
metric_list: !function spatial_tasks.hosts.lmms.metrics.spatialscore_vgbench
metadata:
  version: 2
  benchmark: vgbench
  rows: 6000
  download: 9,883 files of 11 GB
