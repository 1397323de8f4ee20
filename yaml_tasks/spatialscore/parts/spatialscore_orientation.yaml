task: spatialscore_orientation
include: ../spatialscore.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_orientation
metadata: {version: 2, part: {sub_task: Orientation}, rows: 211}
