task: sibench_velocity_acceleration
include: ../sibench.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.sibench_velocity_acceleration
metadata: {version: 2, part: {setting: Velocity Acceleration}, rows: 595}
