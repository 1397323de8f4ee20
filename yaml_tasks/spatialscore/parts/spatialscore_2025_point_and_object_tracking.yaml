task: spatialscore_2025_point_and_object_tracking
include: ../spatialscore_2025.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_2025_point_and_object_tracking
metadata: {version: 2, part: {category: Point and Object Tracking}, rows: 1672}
