task: mmsi_positional_relationship_cam_reg
include: ../mmsi.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.mmsi_positional_relationship_cam_reg
metadata: {version: 2, part: {category: Positional Relationship (Cam.–Reg.)}, rows: 83}
