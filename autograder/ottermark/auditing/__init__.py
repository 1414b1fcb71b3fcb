"""Tests an assignment's tests before it is released."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ottermark.auditing.report import AssignmentAudit, AuditReport, Finding, QuestionAudit

if TYPE_CHECKING:
    from ottermark.auditing.run import audit

__all__ = ["AssignmentAudit", "AuditReport", "Finding", "QuestionAudit", "audit"]


def __getattr__(name: str) -> Any:
    """The audit's workers import ``probes``, and must not load the whole build with it."""
    if name != "audit":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module(f"{__name__}.run").audit
