"""Asking a model, whatever the host: what came back, and when a saved reply may stand for a new one."""
