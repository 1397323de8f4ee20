task: spatial_fresh_rotation_3d
include: ../spatial_fresh.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatial_fresh_rotation_3d
metadata: {version: 1, part: {family: rotation_3d}, rows: 44}
