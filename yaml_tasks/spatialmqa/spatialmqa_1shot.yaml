task: spatialmqa_1shot
include: spatialmqa.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialmqa_1shot
metadata: {version: 2, condition: 1shot}
