"""RedriveFunction: runs on the schedule, or by hand with {"filter", "dry_run", "limit", "rate"}."""

import os
import time
from collections.abc import Callable
from functools import cache
from typing import Any

from sqsd_lambda import aws
from sqsd_lambda.context import Context, deadline_of
from sqsd_lambda.parameters import Parameters, SettingsError
from sqsd_lambda.redrive.mover import Mover
from sqsd_lambda.redrive.orders import SCHEDULE_EVENT, read_order
from sqsd_lambda.redrive.scan import Scan
from sqsd_lambda.sqs import Queue
from sqsd_lambda.telemetry import Telemetry

# Kept for the last calls, and for releasing what the scan holds.
_STOP_SECONDS = 20
_RELEASE_SECONDS_EACH = 0.002


def handle(event: Any, context: Context) -> dict[str, Any]:
    """A bad filter or event raises before any call to SQS, which sets off the redrive alarm."""
    parameters = Parameters(os.environ)
    return redrive(event, parameters, _api(), Telemetry(parameters), deadline=deadline_of(context))


def redrive(
    event: Any,
    parameters: Parameters,
    api: aws.Api,
    telemetry: Telemetry,
    *,
    deadline: float,
    now: Callable[[], float] = time.time,
    sleep: Callable[[float], None] = time.sleep,
) -> dict[str, Any]:
    queue = Queue(parameters.text("QueueArn"), api)
    order = read_order(event, parameters, fifo=queue.fifo)
    if aws.is_offline():
        note = "The event is valid. There are no queues under sam local invoke"
        return {"scanned": 0, "matched": 0, "moved": 0, "failed": 0, "complete": False, "note": note}

    stop_at = deadline - min(_STOP_SECONDS, (deadline - now()) / 3)
    scan: Scan = Scan(
        Queue(parameters.text("DeadLetterQueueArn"), api),
        should_stop=lambda: now() + scan.held * _RELEASE_SECONDS_EACH >= stop_at,
        now=now,
    )
    with scan:
        if event == SCHEDULE_EVENT and scan.facts.max_receive_count:
            raise SettingsError("ExistingDeadLetterQueueArn has a redrive policy, so scans would push messages out")
        mover = Mover(scan, queue, order, sleep=sleep)
        mover.run()
    result, tally = mover.result(), mover.tally
    if scan.scanned:
        # Group ids are the producer's text, so they are not logged.
        telemetry.log("error" if result["errors"] else "info", "redrive", **(result | {"blocked_groups": None}))
        metrics = {"Redriven": tally.moved, "RedriveFailed": sum(result["errors"].values())}
        if scan.held and scan.facts.retention_seconds:
            metrics["RetentionUsedPercent"] = int(100 * (now() - tally.oldest_sent_at) / scan.facts.retention_seconds)
        telemetry.metrics({name: value for name, value in metrics.items() if value})
    return result


@cache
def _api() -> aws.SqsApi:
    return aws.SqsApi()
