task: spatialscore_2025_circular
include: spatialscore_2025.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_2025_circular
metric_list: !function spatial_tasks.hosts.lmms.metrics.spatialscore_2025_circular
metadata: {version: 2, condition: circular}
