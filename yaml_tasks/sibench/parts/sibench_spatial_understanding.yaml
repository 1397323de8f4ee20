task: sibench_spatial_understanding
include: ../sibench.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.sibench_spatial_understanding
metadata: {version: 2, part: {level: Spatial Understanding}, rows: 6413}
