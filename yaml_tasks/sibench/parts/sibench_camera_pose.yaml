task: sibench_camera_pose
include: ../sibench.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.sibench_camera_pose
metadata: {version: 2, part: {setting: Camera Pose}, rows: 344}
