task: sibench_object_shape
include: ../sibench.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.sibench_object_shape
metadata: {version: 2, part: {setting: Object Shape}, rows: 130}
