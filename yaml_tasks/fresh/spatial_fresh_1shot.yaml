task: spatial_fresh_1shot
include: spatial_fresh.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatial_fresh_1shot
metadata: {version: 1, condition: 1shot}
