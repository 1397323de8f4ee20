task: spatial_fresh_comparison
include: ../spatial_fresh.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatial_fresh_comparison
metadata: {version: 1, part: {category: Comparison}, rows: 132}
