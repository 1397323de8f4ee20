task: spatial_fresh_3shot
include: spatial_fresh.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatial_fresh_3shot
metadata: {version: 1, condition: 3shot}
