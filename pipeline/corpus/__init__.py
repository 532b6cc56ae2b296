"""Where meshes and images come from: sources, class names, splits and shards."""
