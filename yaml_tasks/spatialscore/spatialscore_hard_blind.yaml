task: spatialscore_hard_blind
include: spatialscore_hard.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_hard_blind
metadata: {version: 2, condition: blind}
