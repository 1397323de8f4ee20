task: spatialmqa_cot
include: spatialmqa.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialmqa_cot
generation_kwargs: !function spatial_tasks.hosts.lmms.settings.spatialmqa_cot
metadata: {version: 2, condition: cot}
