task: spatialmqa_left_right
include: ../spatialmqa.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialmqa_left_right
metadata: {version: 2, part: {axis: Left/right}, rows: 575}
