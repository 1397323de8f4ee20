"""Where the task files are and what they say, users' own included."""
