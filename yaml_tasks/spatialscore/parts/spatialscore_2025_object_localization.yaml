task: spatialscore_2025_object_localization
include: ../spatialscore_2025.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_2025_object_localization
metadata: {version: 2, part: {category: Object Localization}, rows: 3881}
