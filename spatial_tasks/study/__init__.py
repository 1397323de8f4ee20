"""From saved logs to conclusions. Nothing here needs a host, a model or media."""
