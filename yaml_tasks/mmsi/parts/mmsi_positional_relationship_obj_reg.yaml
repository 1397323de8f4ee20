task: mmsi_positional_relationship_obj_reg
include: ../mmsi.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.mmsi_positional_relationship_obj_reg
metadata: {version: 2, part: {category: Positional Relationship (Obj.–Reg.)}, rows: 85}
