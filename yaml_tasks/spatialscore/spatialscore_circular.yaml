task: spatialscore_circular
include: spatialscore.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_circular
metric_list: !function spatial_tasks.hosts.lmms.metrics.spatialscore_circular
metadata: {version: 2, condition: circular}
