task: spatial_fresh_objects
include: ../spatial_fresh.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatial_fresh_objects
metadata: {version: 1, part: {category: Objects}, rows: 176}
