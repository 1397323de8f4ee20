task: sibench_spatial_imagination
include: ../sibench.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.sibench_spatial_imagination
metadata: {version: 1, part: {setting: Spatial Imagination}, rows: 400}
