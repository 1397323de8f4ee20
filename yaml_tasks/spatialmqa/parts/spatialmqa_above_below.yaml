task: spatialmqa_above_below
include: ../spatialmqa.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialmqa_above_below
metadata: {version: 2, part: {axis: Above/below}, rows: 189}
