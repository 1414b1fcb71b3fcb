"""The ``grader`` of a handout, which runs on the student's machine beside stock Otter.

The build packs this package into the handout, so it imports nothing else of Ottermark's.
"""
