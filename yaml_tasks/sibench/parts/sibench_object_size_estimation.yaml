task: sibench_object_size_estimation
include: ../sibench.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.sibench_object_size_estimation
metadata: {version: 2, part: {setting: Object Size Estimation}, rows: 468}
