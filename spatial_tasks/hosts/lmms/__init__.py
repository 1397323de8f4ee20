"""The lmms-eval adapter."""
