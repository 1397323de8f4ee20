task: spatialscore_hard
include: spatialscore_2025.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_hard
metadata:
  version: 2
  subset: hard
  rows: 1400
  download: 2,511 files of 11 GB
