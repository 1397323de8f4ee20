task: spatialscore_object_counting
include: ../spatialscore.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_object_counting
metadata: {version: 2, part: {sub_task: Object Counting}, rows: 154}
