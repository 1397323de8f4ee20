task: sibench_existence
include: ../sibench.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.sibench_existence
metadata: {version: 2, part: {setting: Existence}, rows: 40}
