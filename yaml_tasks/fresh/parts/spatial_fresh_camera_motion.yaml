task: spatial_fresh_camera_motion
include: ../spatial_fresh.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatial_fresh_camera_motion
metadata: {version: 1, part: {family: camera_motion}, rows: 44}
