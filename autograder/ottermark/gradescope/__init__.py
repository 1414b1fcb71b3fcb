"""Grading on Gradescope: the runner, its metadata, attempt limits and results.json."""
