task: spatialscore_vgbench_distance
include: ../spatialscore_vgbench.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_vgbench_distance
metadata: {version: 2, part: {category: Distance}, rows: 600}
