task: spatial_fresh_camera_intrinsics
include: ../spatial_fresh.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatial_fresh_camera_intrinsics
metadata: {version: 1, part: {family: camera_intrinsics}, rows: 44}
