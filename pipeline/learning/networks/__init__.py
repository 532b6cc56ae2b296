"""The networks, at any size. Each takes its sizes from a recipe."""
