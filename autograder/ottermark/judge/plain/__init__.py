"""Plain Otter tests, which the worker runs and the judge scores and confirms."""
