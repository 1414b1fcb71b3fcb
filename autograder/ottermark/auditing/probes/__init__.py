"""The audit's own judge and worker, which try many variants of a solution in one run of it."""

from ottermark.engine.plan import Roles

ROLES = Roles(judge=f"{__name__}.judging:judge", worker=f"{__name__}.working:ProbedChild")
