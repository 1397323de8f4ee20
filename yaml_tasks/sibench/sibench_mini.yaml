task: sibench_mini
include: sibench.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.sibench_mini
metadata:
  version: 2
  subset: mini
  rows: 861
