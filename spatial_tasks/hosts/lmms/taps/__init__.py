"""What we put on one wrapper while it answers our questions, to see or hold what it does. All of it is undone."""
