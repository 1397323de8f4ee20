task: spatialmqa_circular
include: spatialmqa.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialmqa_circular
metric_list: !function spatial_tasks.hosts.lmms.metrics.spatialmqa_circular
metadata: {version: 2, condition: circular}
