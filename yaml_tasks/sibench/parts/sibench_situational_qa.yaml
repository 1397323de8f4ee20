task: sibench_situational_qa
include: ../sibench.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.sibench_situational_qa
metadata: {version: 2, part: {setting: Situational QA}, rows: 897}
