task: spatial_fresh_point_tracking
include: ../spatial_fresh.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatial_fresh_point_tracking
metadata: {version: 1, part: {family: point_tracking}, rows: 44}
