"""The worker's part in plain Otter tests: it runs them, and keeps evidence of what they saw."""
