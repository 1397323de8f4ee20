task: sibench_coordinate_conversion
include: ../sibench.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.sibench_coordinate_conversion
metadata: {version: 2, part: {setting: Coordinate Conversion}, rows: 800}
