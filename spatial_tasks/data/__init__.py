"""Find, fetch and check the benchmarks' files."""
