"""From a mesh file to one Model."""
