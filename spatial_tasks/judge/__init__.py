"""A judge model, used only when asked. All that it gives is model-labelled."""
