task: spatial_fresh_relative_size
include: ../spatial_fresh.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatial_fresh_relative_size
metadata: {version: 1, part: {family: relative_size}, rows: 44}
