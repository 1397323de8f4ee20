task: spatialscore_vgbench_object_position
include: ../spatialscore_vgbench.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_vgbench_object_position
metadata: {version: 2, part: {category: Object Position}, rows: 600}
