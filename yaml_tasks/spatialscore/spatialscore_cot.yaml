task: spatialscore_cot
include: spatialscore.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_cot
generation_kwargs: !function spatial_tasks.hosts.lmms.settings.spatialscore_cot
metadata: {version: 2, condition: cot}
