task: spatial_fresh_2shot
include: spatial_fresh.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatial_fresh_2shot
metadata: {version: 1, condition: 2shot}
