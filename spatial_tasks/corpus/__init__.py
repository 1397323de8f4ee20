"""Treat a task's questions as data: fetch, audit and export them."""
