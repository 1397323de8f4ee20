task: mmsi_circular
include: mmsi.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.mmsi_circular
metric_list: !function spatial_tasks.hosts.lmms.metrics.mmsi_circular
metadata: {version: 2, condition: circular}
