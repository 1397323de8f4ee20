# Tasks of lmms-eval's that are not offered as spatial_NAME.
points_or_boxes:
  - crosspoint_bench
  - multihopspatial
  - pointbench*
  - refcoco*_rec*
  - refspatial*
  - robo_spatial_all
  - robo_spatial_context
  - screenspot*
  - sunrgbd
  - where2place*
