"""What benchmarks share: golds, options, our own wording, and guessing at rows. No benchmark lives here."""
