task: spatial_fresh_view_matching
include: ../spatial_fresh.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatial_fresh_view_matching
metadata: {version: 1, part: {family: view_matching}, rows: 44}
