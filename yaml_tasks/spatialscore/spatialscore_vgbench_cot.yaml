task: spatialscore_vgbench_cot
include: [../_spatial_cot.yaml, spatialscore_vgbench.yaml]
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_vgbench_cot
metadata: {version: 2, condition: cot}
