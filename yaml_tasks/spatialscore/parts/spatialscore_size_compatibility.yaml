task: spatialscore_size_compatibility
include: ../spatialscore.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_size_compatibility
metadata: {version: 2, part: {sub_task: Size Compatibility}, rows: 89}
