task: spatial_fresh_matching
include: ../spatial_fresh.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatial_fresh_matching
metadata: {version: 1, part: {category: Matching}, rows: 88}
