task: mmsi_cot
include: mmsi.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.mmsi_cot
generation_kwargs: !function spatial_tasks.hosts.lmms.settings.mmsi_cot
metadata: {version: 2, condition: cot}
