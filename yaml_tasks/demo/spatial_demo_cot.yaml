task: spatial_demo_cot
include: [../_spatial_cot.yaml, spatial_demo.yaml]
process_docs: !function spatial_tasks.hosts.lmms.documents.spatial_demo_cot
metadata: {version: 2, condition: cot}
