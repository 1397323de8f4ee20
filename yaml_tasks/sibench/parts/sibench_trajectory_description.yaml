task: sibench_trajectory_description
include: ../sibench.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.sibench_trajectory_description
metadata: {version: 2, part: {setting: Trajectory Description}, rows: 78}
