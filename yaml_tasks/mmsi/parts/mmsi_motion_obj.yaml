task: mmsi_motion_obj
include: ../mmsi.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.mmsi_motion_obj
metadata: {version: 2, part: {category: Motion (Obj.)}, rows: 76}
