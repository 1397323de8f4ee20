task: spatialscore_vgbench_blind
include: spatialscore_vgbench.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_vgbench_blind
metadata: {version: 2, condition: blind}
