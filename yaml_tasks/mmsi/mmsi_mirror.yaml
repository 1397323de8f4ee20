task: mmsi_mirror
include: mmsi.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.mmsi_mirror
metric_list: !function spatial_tasks.hosts.lmms.metrics.mmsi_mirror
metadata: {version: 2, condition: mirror}
