task: sibench_multi_view_reasoning
include: ../sibench.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.sibench_multi_view_reasoning
metadata: {version: 2, part: {setting: Multi-View Reasoning}, rows: 943}
