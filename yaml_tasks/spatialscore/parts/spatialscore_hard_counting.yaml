task: spatialscore_hard_counting
include: ../spatialscore_hard.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_hard_counting
metadata: {version: 2, part: {category: Counting}, rows: 142}
