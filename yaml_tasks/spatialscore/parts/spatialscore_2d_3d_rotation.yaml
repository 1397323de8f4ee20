task: spatialscore_2d_3d_rotation
include: ../spatialscore.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_2d_3d_rotation
metadata: {version: 2, part: {sub_task: 2D/3D Rotation}, rows: 46}
