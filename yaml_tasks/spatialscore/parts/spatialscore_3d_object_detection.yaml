task: spatialscore_3d_object_detection
include: ../spatialscore.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_3d_object_detection
metadata: {version: 2, part: {sub_task: 3D Object Detection}, rows: 212}
