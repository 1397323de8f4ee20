task: spatial_fresh_camera_extrinsics
include: ../spatial_fresh.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatial_fresh_camera_extrinsics
metadata: {version: 1, part: {family: camera_extrinsics}, rows: 44}
