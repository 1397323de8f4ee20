task: sibench_basic_perception
include: ../sibench.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.sibench_basic_perception
metadata: {version: 2, part: {level: Basic Perception}, rows: 2016}
