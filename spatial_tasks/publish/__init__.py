"""Send a run to the Hugging Face Hub. Every file is built locally first, so a dry run shows what would go."""
