task: spatialscore_absolute_distance
include: ../spatialscore.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_absolute_distance
metadata: {version: 2, part: {sub_task: Absolute Distance}, rows: 313}
