task: spatialscore_relative_depth
include: ../spatialscore.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_relative_depth
metadata: {version: 2, part: {sub_task: Relative Depth}, rows: 195}
