task: sibench_cot
include: [../_spatial_cot.yaml, sibench.yaml]
process_docs: !function spatial_tasks.hosts.lmms.documents.sibench_cot
metadata: {version: 2, condition: cot}
