task: spatialmqa_front_behind
include: ../spatialmqa.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialmqa_front_behind
metadata: {version: 2, part: {axis: Front/behind}, rows: 312}
