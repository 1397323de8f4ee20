task: sibench_blind
include: sibench.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.sibench_blind
metadata: {version: 2, condition: blind}
