"""`python -m spatial_tasks`, which is how torchrun starts the command."""

from spatial_tasks.cli import main

if __name__ == "__main__":
    main()
