"""What the paper derives from scores, data and features."""
