task: spatialscore_hard_cot
include: spatialscore_hard.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_hard_cot
generation_kwargs: !function spatial_tasks.hosts.lmms.settings.spatialscore_hard_cot
metadata: {version: 2, condition: cot}
