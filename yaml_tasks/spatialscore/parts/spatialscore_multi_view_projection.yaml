task: spatialscore_multi_view_projection
include: ../spatialscore.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_multi_view_projection
metadata: {version: 2, part: {sub_task: Multi-view Projection}, rows: 46}
