task: spatial_fresh_blind
include: spatial_fresh.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatial_fresh_blind
metadata: {version: 1, condition: blind}
