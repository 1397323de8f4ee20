task: spatial_fresh_mirror
include: spatial_fresh.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatial_fresh_mirror
metric_list: !function spatial_tasks.hosts.lmms.metrics.spatial_fresh_mirror
metadata: {version: 1, condition: mirror}
