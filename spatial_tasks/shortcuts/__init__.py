"""What in a set of questions lets a model score without seeing: defects, and answers that the words give away."""
