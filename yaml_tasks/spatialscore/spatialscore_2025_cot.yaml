task: spatialscore_2025_cot
include: spatialscore_2025.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_2025_cot
generation_kwargs: !function spatial_tasks.hosts.lmms.settings.spatialscore_2025_cot
metadata: {version: 2, condition: cot}
