task: spatialscore_hard_camera_and_image_transformation
include: ../spatialscore_hard.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_hard_camera_and_image_transformation
metadata: {version: 2, part: {category: Camera and Image Transformation}, rows: 175}
