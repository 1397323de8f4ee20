task: spatial_fresh_perspective
include: ../spatial_fresh.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatial_fresh_perspective
metadata: {version: 1, part: {category: Perspective}, rows: 132}
