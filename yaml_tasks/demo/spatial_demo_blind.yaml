task: spatial_demo_blind
include: spatial_demo.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatial_demo_blind
metadata: {version: 2, condition: blind}
