task: sibench_mirror
include: sibench.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.sibench_mirror
metric_list: !function spatial_tasks.hosts.lmms.metrics.sibench_mirror
metadata: {version: 2, condition: mirror}
