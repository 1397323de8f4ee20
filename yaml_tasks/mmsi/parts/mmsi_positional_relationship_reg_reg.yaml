task: mmsi_positional_relationship_reg_reg
include: ../mmsi.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.mmsi_positional_relationship_reg_reg
metadata: {version: 2, part: {category: Positional Relationship (Reg.–Reg.)}, rows: 81}
