task: sibench_geometric_reasoning
include: ../sibench.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.sibench_geometric_reasoning
metadata: {version: 2, part: {setting: Geometric Reasoning}, rows: 252}
