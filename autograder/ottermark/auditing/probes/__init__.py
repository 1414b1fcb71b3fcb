"""The audit's own judge and worker, which try many answers in one run of the solution."""

from ottermark.engine.plan import Roles

ROLES = Roles(judge=f"{__name__}.judging:judge", worker=f"{__name__}.working:ProbedChild")
