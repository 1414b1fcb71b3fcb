"""Ottermark: fair, fast and confined grading for Otter notebooks."""
