task: spatialscore_2025_counting
include: ../spatialscore_2025.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_2025_counting
metadata: {version: 2, part: {category: Counting}, rows: 1493}
