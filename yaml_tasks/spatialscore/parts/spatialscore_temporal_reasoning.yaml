task: spatialscore_temporal_reasoning
include: ../spatialscore.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_temporal_reasoning
metadata: {version: 2, part: {category: Temporal Reasoning}, rows: 272}
