task: spatialscore_spatial_map
include: ../spatialscore.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_spatial_map
metadata: {version: 2, part: {sub_task: Spatial Map}, rows: 220}
