task: sibench_mini_cot
include: [../_spatial_cot.yaml, sibench_mini.yaml]
process_docs: !function spatial_tasks.hosts.lmms.documents.sibench_mini_cot
metadata: {version: 2, condition: cot}
