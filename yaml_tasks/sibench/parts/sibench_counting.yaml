task: sibench_counting
include: ../sibench.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.sibench_counting
metadata: {version: 1, part: {setting: Counting}, rows: 238}
