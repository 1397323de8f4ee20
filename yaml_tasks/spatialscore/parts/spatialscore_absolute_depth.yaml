task: spatialscore_absolute_depth
include: ../spatialscore.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_absolute_depth
metadata: {version: 2, part: {sub_task: Absolute Depth}, rows: 325}
