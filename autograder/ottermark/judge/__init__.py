"""The trusted side: it has the reference answers, runs the checks and owns time and points."""
