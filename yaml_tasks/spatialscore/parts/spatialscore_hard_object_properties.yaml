task: spatialscore_hard_object_properties
include: ../spatialscore_hard.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_hard_object_properties
metadata: {version: 2, part: {category: Object Properties}, rows: 175}
