task: spatialscore_object_size
include: ../spatialscore.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_object_size
metadata: {version: 2, part: {category: Object Size}, rows: 559}
