task: spatialscore_camera_motion
include: ../spatialscore.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_camera_motion
metadata: {version: 2, part: {sub_task: Camera Motion}, rows: 174}
