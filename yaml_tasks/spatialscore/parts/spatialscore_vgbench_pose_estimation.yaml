task: spatialscore_vgbench_pose_estimation
include: ../spatialscore_vgbench.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_vgbench_pose_estimation
metadata: {version: 2, part: {category: Pose Estimation}, rows: 550}
