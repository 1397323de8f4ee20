task: spatialscore_2025_others
include: ../spatialscore_2025.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_2025_others
metadata: {version: 2, part: {category: Others}, rows: 1877}
