task: spatialscore_hard_cot
include: [../_spatial_cot.yaml, spatialscore_hard.yaml]
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_hard_cot
metadata: {version: 2, condition: cot}
