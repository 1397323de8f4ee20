task: spatialmqa_3shot
include: spatialmqa.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialmqa_3shot
metadata: {version: 2, condition: 3shot}
