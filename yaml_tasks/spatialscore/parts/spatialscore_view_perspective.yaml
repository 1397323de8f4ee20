task: spatialscore_view_perspective
include: ../spatialscore.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_view_perspective
metadata: {version: 2, part: {sub_task: View Perspective}, rows: 235}
