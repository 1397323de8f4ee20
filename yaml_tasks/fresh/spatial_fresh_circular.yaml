task: spatial_fresh_circular
include: spatial_fresh.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatial_fresh_circular
metric_list: !function spatial_tasks.hosts.lmms.metrics.spatial_fresh_circular
metadata: {version: 1, condition: circular}
