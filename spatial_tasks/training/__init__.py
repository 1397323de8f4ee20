"""Training with our tasks: corpora to train on, and a task's questions as a data set."""
