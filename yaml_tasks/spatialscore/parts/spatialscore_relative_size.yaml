task: spatialscore_relative_size
include: ../spatialscore.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_relative_size
metadata: {version: 2, part: {sub_task: Relative Size}, rows: 189}
