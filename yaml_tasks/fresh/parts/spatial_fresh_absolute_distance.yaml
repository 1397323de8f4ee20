task: spatial_fresh_absolute_distance
include: ../spatial_fresh.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatial_fresh_absolute_distance
metadata: {version: 1, part: {family: absolute_distance}, rows: 44}
