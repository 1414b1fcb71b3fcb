"""``ottermark similar``: which submissions are more alike than the rest of their class."""
