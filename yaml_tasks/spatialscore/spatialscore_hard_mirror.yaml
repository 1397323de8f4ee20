task: spatialscore_hard_mirror
include: spatialscore_hard.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_hard_mirror
metric_list: !function spatial_tasks.hosts.lmms.metrics.spatialscore_hard_mirror
metadata: {version: 2, condition: mirror}
