task: spatialscore_point_tracking
include: ../spatialscore.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_point_tracking
metadata: {version: 2, part: {sub_task: Point Tracking}, rows: 229}
