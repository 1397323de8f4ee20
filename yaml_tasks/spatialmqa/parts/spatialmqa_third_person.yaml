task: spatialmqa_third_person
include: ../spatialmqa.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialmqa_third_person
metadata: {version: 2, part: {perspective: Third person}, rows: 34}
