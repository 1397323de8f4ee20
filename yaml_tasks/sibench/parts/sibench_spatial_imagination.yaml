task: sibench_spatial_imagination
include: ../sibench.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.sibench_spatial_imagination
metadata: {version: 2, part: {setting: Spatial Imagination}, rows: 400}
