task: spatialscore_2025_object_properties
include: ../spatialscore_2025.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_2025_object_properties
metadata: {version: 2, part: {category: Object Properties}, rows: 2096}
