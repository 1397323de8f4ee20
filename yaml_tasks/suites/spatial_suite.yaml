# No score is given for the suite: the benchmarks share questions, and their scores do not average.
group: spatial_suite
task:
  - spatialscore
  - mmsi
  - spatialmqa
  - sibench
