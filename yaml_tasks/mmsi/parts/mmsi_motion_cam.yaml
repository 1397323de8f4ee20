task: mmsi_motion_cam
include: ../mmsi.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.mmsi_motion_cam
metadata: {version: 2, part: {category: Motion (Cam.)}, rows: 74}
