task: sibench_cot
include: sibench.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.sibench_cot
generation_kwargs: !function spatial_tasks.hosts.lmms.settings.sibench_cot
metadata: {version: 2, condition: cot}
