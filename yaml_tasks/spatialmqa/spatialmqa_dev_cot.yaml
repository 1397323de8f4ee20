task: spatialmqa_dev_cot
include: spatialmqa_dev.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialmqa_dev_cot
generation_kwargs: !function spatial_tasks.hosts.lmms.settings.spatialmqa_dev_cot
metadata: {version: 2, condition: cot}
