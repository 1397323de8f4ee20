task: spatialmqa_first_person
include: ../spatialmqa.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialmqa_first_person
metadata: {version: 2, part: {perspective: First person}, rows: 591}
