"""Grades as other programs read them: a spreadsheet, and Gradescope's results.json."""
