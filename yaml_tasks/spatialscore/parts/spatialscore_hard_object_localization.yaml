task: spatialscore_hard_object_localization
include: ../spatialscore_hard.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_hard_object_localization
metadata: {version: 2, part: {category: Object Localization}, rows: 175}
