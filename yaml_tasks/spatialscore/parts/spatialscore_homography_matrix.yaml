task: spatialscore_homography_matrix
include: ../spatialscore.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_homography_matrix
metadata: {version: 2, part: {sub_task: Homography Matrix}, rows: 246}
