task: spatial_demo_mirror
include: spatial_demo.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatial_demo_mirror
metric_list: !function spatial_tasks.hosts.lmms.metrics.spatial_demo_mirror
metadata: {version: 2, condition: mirror}
