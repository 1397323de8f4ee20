task: sibench_mini_blind
include: sibench_mini.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.sibench_mini_blind
metadata: {version: 2, condition: blind}
