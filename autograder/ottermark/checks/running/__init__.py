"""Compiles a check and runs it: in the judge, inside stock Otter, or in an author's notebook."""
