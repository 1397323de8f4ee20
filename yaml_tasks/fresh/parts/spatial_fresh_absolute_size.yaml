task: spatial_fresh_absolute_size
include: ../spatial_fresh.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatial_fresh_absolute_size
metadata: {version: 1, part: {family: absolute_size}, rows: 44}
