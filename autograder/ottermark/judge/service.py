"""A judge's process: orders in, reports out."""

import traceback
from collections.abc import Callable
from contextlib import suppress
from itertools import groupby
from pathlib import Path

import msgspec

from ottermark.channel import Channel, Closed
from ottermark.judge.assignment import Assignment
from ottermark.judge.session import Bench
from ottermark.records.job import Order, Report
from ottermark.records.result import Result
from ottermark.worker.forker import Abandoned

Judge = Callable[[Assignment, Order, Bench], Report]


def serve(client: Channel, bench: Bench, judge: Judge) -> None:
    """Judge orders until the client has gone."""
    orders = (msgspec.msgpack.decode(message, type=Order) for message in iter(client.receive, b""))
    with suppress(Closed, Abandoned):
        for bundle, same_bundle in groupby(orders, key=lambda order: order.bundle):
            assignment = Assignment(Path(bundle))
            with assignment.in_use():
                for order in same_bundle:
                    client.send(_report(assignment, order, bench, judge))


def _report(assignment: Assignment, order: Order, bench: Bench, judge: Judge) -> bytes:
    try:
        return msgspec.msgpack.encode(judge(assignment, order, bench))
    except Exception as error:
        cause = f"The grader failed: {error}"
        result = Result.fault(assignment.manifest.possible, cause, traceback.format_exc())
        return msgspec.msgpack.encode(Report(result=result))
