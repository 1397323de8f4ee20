task: mmsi_overlap
include: mmsi.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.mmsi_overlap
metadata: {version: 2, condition: overlap}
