task: mmsi_positional_relationship_obj_obj
include: ../mmsi.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.mmsi_positional_relationship_obj_obj
metadata: {version: 2, part: {category: Positional Relationship (Obj.–Obj.)}, rows: 94}
