"""The local web page for marking written answers and overriding automatic scores."""
