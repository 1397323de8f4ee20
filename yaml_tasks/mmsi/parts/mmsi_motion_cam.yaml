task: mmsi_motion_cam
include: ../mmsi.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.mmsi_motion_cam
metadata: {version: 1, part: {category: Motion (Cam.)}, rows: 74}
