task: spatialscore_object_motion_sub_task
include: ../spatialscore.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_object_motion_sub_task
metadata: {version: 2, part: {sub_task: Object Motion}, rows: 113}
