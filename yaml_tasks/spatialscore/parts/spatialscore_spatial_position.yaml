task: spatialscore_spatial_position
include: ../spatialscore.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_spatial_position
metadata: {version: 2, part: {sub_task: Spatial Position}, rows: 215}
