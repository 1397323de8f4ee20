"""Runs as one HTML page, or as tables."""
