"""Checks of a task's questions: defects, answers that the words give away, and leaks into training data."""
