task: mmsi_blind
include: mmsi.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.mmsi_blind
metadata: {version: 2, condition: blind}
