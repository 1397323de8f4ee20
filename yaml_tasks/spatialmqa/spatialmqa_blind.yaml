task: spatialmqa_blind
include: spatialmqa.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialmqa_blind
metadata: {version: 2, condition: blind}
