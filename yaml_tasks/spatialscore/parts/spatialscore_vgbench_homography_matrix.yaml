task: spatialscore_vgbench_homography_matrix
include: ../spatialscore_vgbench.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_vgbench_homography_matrix
metadata: {version: 2, part: {category: Homography Matrix}, rows: 1000}
