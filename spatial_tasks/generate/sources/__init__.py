"""Scenes from a user's files. Each module reads one layout."""
