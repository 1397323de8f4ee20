task: spatialscore_relative_distance
include: ../spatialscore.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_relative_distance
metadata: {version: 2, part: {sub_task: Relative Distance}, rows: 263}
