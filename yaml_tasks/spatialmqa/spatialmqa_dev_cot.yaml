task: spatialmqa_dev_cot
include: [../_spatial_cot.yaml, spatialmqa_dev.yaml]
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialmqa_dev_cot
metadata: {version: 2, condition: cot}
