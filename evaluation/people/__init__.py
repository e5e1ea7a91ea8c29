"""Statistics of what raters answered. Nothing here imports torch."""
