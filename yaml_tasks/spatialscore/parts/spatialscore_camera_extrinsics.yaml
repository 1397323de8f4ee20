task: spatialscore_camera_extrinsics
include: ../spatialscore.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_camera_extrinsics
metadata: {version: 2, part: {sub_task: Camera Extrinsics}, rows: 262}
