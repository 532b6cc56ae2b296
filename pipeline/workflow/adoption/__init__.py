"""Taking over what release 0.2.0 left in a results folder, where it is still right.

Its files are linked or copied to today's names, and never changed or deleted.
"""
