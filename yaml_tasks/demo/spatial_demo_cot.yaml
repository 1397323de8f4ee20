task: spatial_demo_cot
include: spatial_demo.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatial_demo_cot
generation_kwargs: !function spatial_tasks.hosts.lmms.settings.spatial_demo_cot
metadata: {version: 2, condition: cot}
