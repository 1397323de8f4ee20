task: spatialscore_vgbench_cot
include: spatialscore_vgbench.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_vgbench_cot
generation_kwargs: !function spatial_tasks.hosts.lmms.settings.spatialscore_vgbench_cot
metadata: {version: 2, condition: cot}
