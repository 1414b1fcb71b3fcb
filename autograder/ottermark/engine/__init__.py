"""The one engine behind ``grade``, Gradescope, the build's own check and the audit."""

from ottermark.engine.local import Engine
from ottermark.records.job import Job

__all__ = ["Engine", "Job"]
