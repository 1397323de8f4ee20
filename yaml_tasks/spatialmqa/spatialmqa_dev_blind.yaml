task: spatialmqa_dev_blind
include: spatialmqa_dev.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialmqa_dev_blind
metadata: {version: 2, condition: blind}
