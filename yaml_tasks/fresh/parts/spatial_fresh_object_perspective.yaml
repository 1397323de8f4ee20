task: spatial_fresh_object_perspective
include: ../spatial_fresh.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatial_fresh_object_perspective
metadata: {version: 1, part: {family: object_perspective}, rows: 44}
