task: mmsi_msr
include: ../mmsi.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.mmsi_msr
metadata: {version: 2, part: {category: MSR}, rows: 198}
