task: spatialscore_object_motion
include: ../spatialscore.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_object_motion
metadata: {version: 2, part: {category: Object Motion}, rows: 415}
