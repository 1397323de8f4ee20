task: spatialscore_object_localization
include: ../spatialscore.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_object_localization
metadata: {version: 2, part: {category: Object Localization}, rows: 697}
