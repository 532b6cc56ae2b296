"""Runs, schedules, figures and claims as data: the paper's and a user's."""
