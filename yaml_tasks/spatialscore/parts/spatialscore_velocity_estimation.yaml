task: spatialscore_velocity_estimation
include: ../spatialscore.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_velocity_estimation
metadata: {version: 2, part: {sub_task: Velocity Estimation}, rows: 73}
