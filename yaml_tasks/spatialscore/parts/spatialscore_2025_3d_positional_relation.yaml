task: spatialscore_2025_3d_positional_relation
include: ../spatialscore_2025.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_2025_3d_positional_relation
metadata: {version: 2, part: {category: 3D Positional Relation}, rows: 8747}
