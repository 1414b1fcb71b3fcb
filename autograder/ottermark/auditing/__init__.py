"""Tests an assignment's tests before it is released."""

from ottermark.auditing.report import AssignmentAudit, AuditReport, Finding, QuestionAudit
from ottermark.auditing.run import audit

__all__ = ["AssignmentAudit", "AuditReport", "Finding", "QuestionAudit", "audit"]
