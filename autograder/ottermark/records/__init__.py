"""The frozen records that pass between the steps, and between processes as JSON."""
