task: spatial_fresh_rotation_2d
include: ../spatial_fresh.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatial_fresh_rotation_2d
metadata: {version: 1, part: {family: rotation_2d}, rows: 44}
