task: spatialscore_vgbench_camera
include: ../spatialscore_vgbench.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_vgbench_camera
metadata: {version: 2, part: {category: Camera}, rows: 500}
