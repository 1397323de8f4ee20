task: spatial_fresh_across_views
include: ../spatial_fresh.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatial_fresh_across_views
metadata: {version: 1, part: {family: across_views}, rows: 44}
