"""What every export says of the terms of its data."""

TERMS = (
    "The questions and images keep the terms of the benchmark and of the data sets that it draws on, some of which "
    "forbid sharing them. Check those before you upload or pass on this folder."
)
