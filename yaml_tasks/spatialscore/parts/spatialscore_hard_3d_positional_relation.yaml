task: spatialscore_hard_3d_positional_relation
include: ../spatialscore_hard.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_hard_3d_positional_relation
metadata: {version: 2, part: {category: 3D Positional Relation}, rows: 214}
