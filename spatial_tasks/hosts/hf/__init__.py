"""Models of `transformers`, whether a host has loaded them or the caller holds them in memory."""
