task: spatial_fresh_absolute_depth
include: ../spatial_fresh.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatial_fresh_absolute_depth
metadata: {version: 1, part: {family: absolute_depth}, rows: 44}
