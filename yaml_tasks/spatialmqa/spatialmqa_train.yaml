task: spatialmqa_train
include: spatialmqa.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialmqa_train
metadata:
  version: 2
  subset: train
  rows: 3780
  download: about 600 MB
