task: spatial_fresh_cot
include: spatial_fresh.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatial_fresh_cot
generation_kwargs: !function spatial_tasks.hosts.lmms.settings.spatial_fresh_cot
metadata: {version: 1, condition: cot}
