task: sibench_spatial_grid
include: ../sibench.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.sibench_spatial_grid
metadata: {version: 2, part: {setting: Spatial Grid}, rows: 400}
