task: spatialscore_2025_blind
include: spatialscore_2025.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_2025_blind
metadata: {version: 2, condition: blind}
