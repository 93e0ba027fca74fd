"""The loads, and how each is measured."""

import json
import random
import statistics
import time
import uuid
from contextlib import ExitStack
from typing import NamedTuple

import boto3

from benchmarks.rig import QUEUE_ARN, Invocation, Rig
from benchmarks.stub import FAILING_MARK

CONTENDERS = ("ours", "sequential", "async")
_SECONDS_EACH = 8
_FEWEST_ROUNDS = 3


class Load(NamedTuple):
    batch: int = 10
    target: str = "50ms"
    scheme: str = "https"
    body_bytes: int = 1000
    connections: int = 10
    batch_mode: bool = False
    fifo_groups: int = 0
    auth: bool = False
    failing: int = 0

    def variables(self, rig: Rig) -> dict[str, str]:
        return {
            "TARGET_URL": rig.url(self.scheme, self.target),
            "HTTP_CONNECTIONS": str(self.connections),
            "DELIVERY_MODE": "batch" if self.batch_mode else "message",
            "AUTH_SECRET_ARN": "auth" if self.auth else "",
            "FIFO": "true" if self.fifo_groups else "",
        }

    def event(self, seed: int) -> bytes:
        dice, now = random.Random(seed), str(int(time.time() * 1000))
        stamps = {"SentTimestamp": now, "ApproximateFirstReceiveTimestamp": now, "ApproximateReceiveCount": "1"}
        body = json.dumps({f"key{n}": dice.randbytes(19).hex() for n in range(max(2, self.body_bytes // 50))})
        records = [
            {
                "messageId": str(uuid.UUID(int=dice.getrandbits(128))),
                "receiptHandle": dice.randbytes(200).hex(),
                "body": (FAILING_MARK.decode() if n < self.failing else "") + body[: self.body_bytes],
                "attributes": stamps
                | {"SenderId": "AIDAEXAMPLESENDER"}
                | ({"MessageGroupId": f"g{n % self.fifo_groups}"} if self.fifo_groups else {}),
                "messageAttributes": {"tenant": {"dataType": "String", "stringValue": "acme"}},
                "md5OfBody": dice.randbytes(16).hex(),
                "eventSource": "aws:sqs",
                "eventSourceARN": QUEUE_ARN + (".fifo" if self.fifo_groups else ""),
                "awsRegion": "us-east-1",
            }
            for n in range(self.batch)
        ]
        return json.dumps({"Records": records}).encode()


class Figures(NamedTuple):
    """Means per message, as the bill adds up, with the first invocation left out."""

    wall_ms: float
    cpu_ms: float
    log_bytes: float
    peak_mb: float


def warm(rig: Rig, load: Load) -> dict[str, Figures]:
    """The contenders take turns at the same events. Async is left out of FIFO, whose order it would break."""
    names = CONTENDERS[:2] if load.fifo_groups else CONTENDERS
    runs: dict[str, list[Invocation]] = {name: [] for name in names}
    with ExitStack() as stack:
        sandboxes = {name: stack.enter_context(rig.sandbox(name, **load.variables(rig))) for name in names}
        seed, stop_at = 0, time.monotonic() + _SECONDS_EACH
        while seed <= _FEWEST_ROUNDS or time.monotonic() < stop_at:
            event, seed = load.event(seed), seed + 1
            for name, sandbox in sandboxes.items():
                # After a long turn of another's, connections have gone idle. Under load they would not.
                if seed == 1 or runs["sequential"][-1].wall > 2:
                    sandbox.invoke(load._replace(batch=min(load.batch, 1 if name == "sequential" else 100)).event(-1))
                runs[name].append(sandbox.invoke(event))
                assert len(runs[name][-1].response["batchItemFailures"]) == load.failing
    return {
        name: Figures(
            wall_ms=1000 * statistics.mean(run.wall for run in done[1:]) / load.batch,
            cpu_ms=1000 * statistics.mean(run.cpu for run in done[1:]) / load.batch,
            log_bytes=statistics.mean(run.log_bytes for run in done[1:]) / load.batch,
            peak_mb=done[-1].peak_mb,
        )
        for name, done in runs.items()
    }


def cold_ms(rig: Rig, load: Load) -> dict[str, float]:
    """From the import to the end of the first delivery: the median of nine new processes."""
    times: dict[str, list[float]] = {name: [] for name in CONTENDERS}
    for seed in range(9):
        for name in CONTENDERS:
            with rig.sandbox(name, **load.variables(rig)) as sandbox:
                run = sandbox.invoke(load.event(seed))
                assert not run.response["batchItemFailures"]
                times[name].append(1000 * run.wall)
    return {name: statistics.median(values) for name, values in times.items()}


def peaks_mb(rig: Rig, load: Load, invocations: int) -> list[float]:
    with rig.sandbox("ours", **load.variables(rig)) as sandbox:
        return [sandbox.invoke(load.event(seed)).peak_mb for seed in range(invocations)]


def redrive(rig: Rig, contender: str, messages: int) -> Invocation:
    keys = {"aws_access_key_id": "test", "aws_secret_access_key": "test", "region_name": "us-east-1"}
    sqs = boto3.client("sqs", endpoint_url=rig.environment["AWS_ENDPOINT_URL"], **keys)
    with rig.sandbox(contender) as sandbox:
        sandbox.invoke(b"{}")
        sqs.tag_queue(QueueUrl="dead", Tags={"fill": str(messages)})
        run = sandbox.invoke(b"{}")
    assert run.response["moved"] == messages
    return run
