task: spatialscore_camera
include: ../spatialscore.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_camera
metadata: {version: 2, part: {category: Camera}, rows: 778}
