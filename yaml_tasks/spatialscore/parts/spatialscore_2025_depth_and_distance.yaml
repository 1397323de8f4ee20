task: spatialscore_2025_depth_and_distance
include: ../spatialscore_2025.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_2025_depth_and_distance
metadata: {version: 2, part: {category: Depth and Distance}, rows: 4994}
