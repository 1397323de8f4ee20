task: sibench_relative_distance
include: ../sibench.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.sibench_relative_distance
metadata: {version: 2, part: {setting: Relative Distance}, rows: 676}
