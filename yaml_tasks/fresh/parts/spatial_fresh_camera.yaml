task: spatial_fresh_camera
include: ../spatial_fresh.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatial_fresh_camera
metadata: {version: 1, part: {category: Camera}, rows: 132}
