task: spatial_fresh_measurement
include: ../spatial_fresh.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatial_fresh_measurement
metadata: {version: 1, part: {category: Measurement}, rows: 176}
