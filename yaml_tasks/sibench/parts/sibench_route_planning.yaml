task: sibench_route_planning
include: ../sibench.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.sibench_route_planning
metadata: {version: 2, part: {setting: Route Planning}, rows: 59}
