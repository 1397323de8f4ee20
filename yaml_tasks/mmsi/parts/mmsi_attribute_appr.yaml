task: mmsi_attribute_appr
include: ../mmsi.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.mmsi_attribute_appr
metadata: {version: 2, part: {category: Attribute (Appr.)}, rows: 66}
