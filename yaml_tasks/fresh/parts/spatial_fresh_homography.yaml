task: spatial_fresh_homography
include: ../spatial_fresh.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatial_fresh_homography
metadata: {version: 1, part: {family: homography}, rows: 44}
