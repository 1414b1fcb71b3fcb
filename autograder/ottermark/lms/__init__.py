"""From an LMS's download to its grade file."""
