"""Keeps students' code from everything but its own folder. There is one file for each system."""
