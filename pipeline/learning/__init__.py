"""Tasks, networks, methods and the one training loop."""
