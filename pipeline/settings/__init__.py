"""Typed settings, presets, and the paper's runs and figures as data."""
