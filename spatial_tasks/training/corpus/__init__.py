"""Write generated questions as a corpus to train on."""
