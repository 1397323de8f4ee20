task: mmsi_attribute_meas
include: ../mmsi.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.mmsi_attribute_meas
metadata: {version: 2, part: {category: Attribute (Meas.)}, rows: 64}
