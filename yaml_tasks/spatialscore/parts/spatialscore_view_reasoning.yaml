task: spatialscore_view_reasoning
include: ../spatialscore.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_view_reasoning
metadata: {version: 2, part: {category: View Reasoning}, rows: 446}
