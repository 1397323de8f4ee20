task: spatial_fresh_view_identification
include: ../spatial_fresh.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatial_fresh_view_identification
metadata: {version: 1, part: {family: view_identification}, rows: 44}
