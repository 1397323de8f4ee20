task: sibench_planning
include: ../sibench.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.sibench_planning
metadata: {version: 2, part: {level: Planning}, rows: 459}
