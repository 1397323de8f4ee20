task: spatial_fresh_box_3d
include: ../spatial_fresh.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatial_fresh_box_3d
metadata: {version: 1, part: {family: box_3d}, rows: 44}
