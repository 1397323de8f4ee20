task: spatialscore_2025_camera_and_image_transformation
include: ../spatialscore_2025.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_2025_camera_and_image_transformation
metadata: {version: 2, part: {category: Camera and Image Transformation}, rows: 3333}
