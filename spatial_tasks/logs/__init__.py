"""Turn either host's files into Runs. Nothing here needs a host, a model or media."""
