task: spatial_fresh_counting
include: ../spatial_fresh.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatial_fresh_counting
metadata: {version: 1, part: {family: counting}, rows: 44}
