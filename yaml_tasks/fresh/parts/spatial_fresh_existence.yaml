task: spatial_fresh_existence
include: ../spatial_fresh.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatial_fresh_existence
metadata: {version: 1, part: {family: existence}, rows: 44}
