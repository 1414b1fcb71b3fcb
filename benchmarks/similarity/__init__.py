"""Measures ``ottermark similar``. docs/similarity.md gives the method and the figures."""
