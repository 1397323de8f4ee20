"""Files of any kind: reading their rows, writing them whole, and where we keep ours."""
