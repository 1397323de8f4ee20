task: spatialscore_navigation_route
include: ../spatialscore.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_navigation_route
metadata: {version: 2, part: {sub_task: Navigation Route}, rows: 105}
