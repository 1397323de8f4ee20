task: mmsi_positional_relationship_cam_cam
include: ../mmsi.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.mmsi_positional_relationship_cam_cam
metadata: {version: 2, part: {category: Positional Relationship (Cam.–Cam.)}, rows: 93}
