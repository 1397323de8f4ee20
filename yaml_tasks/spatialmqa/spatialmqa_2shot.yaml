task: spatialmqa_2shot
include: spatialmqa.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialmqa_2shot
metadata: {version: 2, condition: 2shot}
