"""File layouts, format versions and atomic writes."""
