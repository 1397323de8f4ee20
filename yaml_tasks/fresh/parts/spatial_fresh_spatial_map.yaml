task: spatial_fresh_spatial_map
include: ../spatial_fresh.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatial_fresh_spatial_map
metadata: {version: 1, part: {family: spatial_map}, rows: 44}
