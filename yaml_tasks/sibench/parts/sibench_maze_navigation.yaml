task: sibench_maze_navigation
include: ../sibench.yaml
process_docs: !function spatial_tasks.hosts.lmms.documents.sibench_maze_navigation
metadata: {version: 2, part: {setting: Maze Navigation}, rows: 400}
