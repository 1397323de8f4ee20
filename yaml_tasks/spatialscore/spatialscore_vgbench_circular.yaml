task: spatialscore_vgbench_circular
include: spatialscore_vgbench.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_vgbench_circular
metric_list: !function spatial_tasks.hosts.lmms.metrics.spatialscore_vgbench_circular
metadata: {version: 2, condition: circular}
