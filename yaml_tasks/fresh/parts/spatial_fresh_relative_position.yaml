task: spatial_fresh_relative_position
include: ../spatial_fresh.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatial_fresh_relative_position
metadata: {version: 1, part: {family: relative_position}, rows: 44}
