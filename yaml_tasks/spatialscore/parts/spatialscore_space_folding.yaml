task: spatialscore_space_folding
include: ../spatialscore.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_space_folding
metadata: {version: 2, part: {sub_task: Space Folding}, rows: 20}
