task: spatialscore_mental_animation
include: ../spatialscore.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_mental_animation
metadata: {version: 2, part: {category: Mental Animation}, rows: 447}
