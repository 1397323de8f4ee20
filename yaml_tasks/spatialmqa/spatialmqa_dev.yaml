task: spatialmqa_dev
include: spatialmqa.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialmqa_dev
metadata:
  version: 2
  subset: dev
  rows: 536
  download: about 85 MB
