task: mmsi_cot
include: [../_spatial_cot.yaml, mmsi.yaml]
process_docs: !function spatial_tasks.hosts.lmms.documents.mmsi_cot
metadata: {version: 2, condition: cot}
