task: spatialscore_vgbench_depth
include: ../spatialscore_vgbench.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_vgbench_depth
metadata: {version: 2, part: {category: Depth}, rows: 1100}
