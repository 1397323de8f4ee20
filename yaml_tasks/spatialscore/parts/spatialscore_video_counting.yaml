task: spatialscore_video_counting
include: ../spatialscore.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_video_counting
metadata: {version: 2, part: {sub_task: Video Counting}, rows: 111}
