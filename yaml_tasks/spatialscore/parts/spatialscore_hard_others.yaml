task: spatialscore_hard_others
include: ../spatialscore_hard.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_hard_others
metadata: {version: 2, part: {category: Others}, rows: 175}
