task: spatialscore_hard_circular
include: spatialscore_hard.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_hard_circular
metric_list: !function spatial_tasks.hosts.lmms.metrics.spatialscore_hard_circular
metadata: {version: 2, condition: circular}
