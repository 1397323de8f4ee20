task: spatial_fresh_maps_and_rotations
include: ../spatial_fresh.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatial_fresh_maps_and_rotations
metadata: {version: 1, part: {category: Maps and rotations}, rows: 176}
