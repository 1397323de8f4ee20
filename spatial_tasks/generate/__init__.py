"""Make up scenes or read annotated photos, and ask questions about them."""

VERSION = 1
"""The generator's version. It is raised whenever a seed would give other questions or images."""
