"""From an LMS's download to its grade file and its feedback. ``known`` lists the LMSs."""
