task: spatialscore_camera_intrinsics
include: ../spatialscore.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_camera_intrinsics
metadata: {version: 2, part: {sub_task: Camera Intrinsics}, rows: 96}
