"""Make up scenes, render them, and ask questions about them."""
