task: sibench_reach_prediction
include: ../sibench.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.sibench_reach_prediction
metadata: {version: 2, part: {setting: Reach Prediction}, rows: 40}
