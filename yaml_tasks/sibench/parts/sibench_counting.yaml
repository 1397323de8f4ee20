task: sibench_counting
include: ../sibench.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.sibench_counting
metadata: {version: 2, part: {setting: Counting}, rows: 238}
