task: spatialmqa_out_of_image
include: ../spatialmqa.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialmqa_out_of_image
metadata: {version: 2, part: {perspective: Out of image}, rows: 451}
