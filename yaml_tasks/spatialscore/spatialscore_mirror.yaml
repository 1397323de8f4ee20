task: spatialscore_mirror
include: spatialscore.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_mirror
metric_list: !function spatial_tasks.hosts.lmms.metrics.spatialscore_mirror
metadata: {version: 2, condition: mirror}
