task: spatialscore_count_with_relation
include: ../spatialscore.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_count_with_relation
metadata: {version: 2, part: {sub_task: Count with Relation}, rows: 50}
