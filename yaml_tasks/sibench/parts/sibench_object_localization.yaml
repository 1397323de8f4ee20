task: sibench_object_localization
include: ../sibench.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.sibench_object_localization
metadata: {version: 2, part: {setting: Object Localization}, rows: 321}
