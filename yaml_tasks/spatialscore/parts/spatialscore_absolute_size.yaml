task: spatialscore_absolute_size
include: ../spatialscore.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_absolute_size
metadata: {version: 2, part: {sub_task: Absolute Size}, rows: 281}
