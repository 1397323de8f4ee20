task: spatialscore_object_existence
include: ../spatialscore.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_object_existence
metadata: {version: 2, part: {sub_task: Object Existence}, rows: 220}
