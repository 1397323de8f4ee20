task: spatialscore_depth_estimation
include: ../spatialscore.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_depth_estimation
metadata: {version: 2, part: {category: Depth Estimation}, rows: 520}
