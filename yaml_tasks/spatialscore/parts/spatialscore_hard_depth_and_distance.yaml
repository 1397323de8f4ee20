task: spatialscore_hard_depth_and_distance
include: ../spatialscore_hard.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_hard_depth_and_distance
metadata: {version: 2, part: {category: Depth and Distance}, rows: 175}
