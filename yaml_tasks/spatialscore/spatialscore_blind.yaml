task: spatialscore_blind
include: spatialscore.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_blind
metadata: {version: 2, condition: blind}
