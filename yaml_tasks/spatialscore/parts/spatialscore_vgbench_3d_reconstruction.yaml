task: spatialscore_vgbench_3d_reconstruction
include: ../spatialscore_vgbench.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_vgbench_3d_reconstruction
metadata: {version: 2, part: {category: 3D Reconstruction}, rows: 550}
