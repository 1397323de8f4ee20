task: spatialmqa_mirror
include: spatialmqa.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialmqa_mirror
metric_list: !function spatial_tasks.hosts.lmms.metrics.spatialmqa_mirror
metadata: {version: 2, condition: mirror}
