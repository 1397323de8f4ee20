task: spatial_fresh_multi_step
include: ../spatial_fresh.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatial_fresh_multi_step
metadata: {version: 1, part: {family: multi_step}, rows: 44}
