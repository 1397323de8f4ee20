task: spatialscore_maze_navigation
include: ../spatialscore.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.spatialscore_maze_navigation
metadata: {version: 2, part: {sub_task: Maze Navigation}, rows: 115}
