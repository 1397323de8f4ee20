task: sibench_temporal_appearance_order
include: ../sibench.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.sibench_temporal_appearance_order
metadata: {version: 2, part: {setting: Temporal Appearance Order}, rows: 11}
