task: spatial_fresh_relative_depth
include: ../spatial_fresh.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatial_fresh_relative_depth
metadata: {version: 1, part: {family: relative_depth}, rows: 44}
