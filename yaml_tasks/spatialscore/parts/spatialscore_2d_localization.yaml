task: spatialscore_2d_localization
include: ../spatialscore.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_2d_localization
metadata: {version: 2, part: {sub_task: 2D Localization}, rows: 50}
