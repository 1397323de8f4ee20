task: sibench_mini_mirror
include: sibench_mini.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.sibench_mini_mirror
metric_list: !function spatial_tasks.hosts.lmms.metrics.sibench_mini_mirror
metadata: {version: 2, condition: mirror}
