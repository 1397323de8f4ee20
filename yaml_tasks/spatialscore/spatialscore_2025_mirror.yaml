task: spatialscore_2025_mirror
include: spatialscore_2025.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_2025_mirror
metric_list: !function spatial_tasks.hosts.lmms.metrics.spatialscore_2025_mirror
metadata: {version: 2, condition: mirror}
