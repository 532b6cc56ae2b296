"""A study's test inputs out to another codebase, and its predictions back in."""
