task: sibench_occlusion
include: ../sibench.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.sibench_occlusion
metadata: {version: 2, part: {setting: Occlusion}, rows: 500}
