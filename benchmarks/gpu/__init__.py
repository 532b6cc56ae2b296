"""Every network of the paper on a GPU, with nothing but generated data."""
