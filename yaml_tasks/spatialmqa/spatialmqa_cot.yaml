task: spatialmqa_cot
include: [../_spatial_cot.yaml, spatialmqa.yaml]
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialmqa_cot
metadata: {version: 2, condition: cot}
