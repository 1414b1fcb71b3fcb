"""How values and calls pass between the judge and a student's process."""
