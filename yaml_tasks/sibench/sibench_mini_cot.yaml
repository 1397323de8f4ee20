task: sibench_mini_cot
include: sibench_mini.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.sibench_mini_cot
generation_kwargs: !function spatial_tasks.hosts.lmms.settings.sibench_mini_cot
metadata: {version: 2, condition: cot}
