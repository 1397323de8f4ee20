task: sibench_spatial_compatibility
include: ../sibench.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.sibench_spatial_compatibility
metadata: {version: 2, part: {setting: Spatial Compatibility}, rows: 214}
