task: spatialscore_counting
include: ../spatialscore.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_counting
metadata: {version: 2, part: {category: Counting}, rows: 315}
