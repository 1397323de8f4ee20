task: sibench_height
include: ../sibench.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.sibench_height
metadata: {version: 2, part: {setting: Height}, rows: 600}
