task: spatialscore_vgbench_point_tracking
include: ../spatialscore_vgbench.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_vgbench_point_tracking
metadata: {version: 2, part: {category: Point Tracking}, rows: 1100}
