"""What a grading run leaves in its folder: grades.csv, the report and each student's files."""
