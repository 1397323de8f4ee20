"""Find the test questions whose images are in a training set."""
