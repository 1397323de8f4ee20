"""Find the test questions whose pictures are in a training set."""
