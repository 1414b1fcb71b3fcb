"""Measurements, and the synthetic classes that they run on."""
