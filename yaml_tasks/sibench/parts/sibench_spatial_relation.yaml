task: sibench_spatial_relation
include: ../sibench.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.sibench_spatial_relation
metadata: {version: 2, part: {setting: Spatial Relation}, rows: 482}
