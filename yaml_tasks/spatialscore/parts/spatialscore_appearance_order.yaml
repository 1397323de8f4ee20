task: spatialscore_appearance_order
include: ../spatialscore.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_appearance_order
metadata: {version: 2, part: {sub_task: Appearance Order}, rows: 167}
