task: spatialscore_object_distance
include: ../spatialscore.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_object_distance
metadata: {version: 2, part: {category: Object Distance}, rows: 576}
