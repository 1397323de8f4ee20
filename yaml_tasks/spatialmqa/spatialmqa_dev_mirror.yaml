task: spatialmqa_dev_mirror
include: spatialmqa_dev.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialmqa_dev_mirror
metric_list: !function spatial_tasks.hosts.lmms.metrics.spatialmqa_dev_mirror
metadata: {version: 2, condition: mirror}
