"""From runs to conclusions, as numbers and typed notes. Nothing here needs a host, a model or media."""
