task: spatialscore_cot
include: [../_spatial_cot.yaml, spatialscore.yaml]
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_cot
metadata: {version: 2, condition: cot}
