task: spatial_fresh_relative_distance
include: ../spatial_fresh.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatial_fresh_relative_distance
metadata: {version: 1, part: {family: relative_distance}, rows: 44}
