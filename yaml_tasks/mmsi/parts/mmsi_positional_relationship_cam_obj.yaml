task: mmsi_positional_relationship_cam_obj
include: ../mmsi.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.mmsi_positional_relationship_cam_obj
metadata: {version: 2, part: {category: Positional Relationship (Cam.–Obj.)}, rows: 86}
