"""The one adapter for SQS. Batch operations take any number of entries and answer for each."""

import json
from base64 import b64encode
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from sqsd_lambda.aws import Api, AwsError
from sqsd_lambda.message import MAX_BYTES, Message
from sqsd_lambda.outgoing import Outgoing

BATCH_ENTRIES = 10

#: For each entry, in order: None if SQS confirmed it.
Confirmations = list[AwsError | None]


class QueueFacts(NamedTuple):
    """A queue's settings and rough counts. The defaults stand in when they cannot be read."""

    visibility_seconds: int = 0
    retention_seconds: int | None = None
    max_receive_count: int | None = None
    max_message_bytes: int = MAX_BYTES
    dead_letter_arn: str | None = None
    visible: int = 0
    in_flight: int = 0
    delayed: int = 0

    @property
    def total(self) -> int:
        """Visible or hidden by a receive."""
        return self.visible + self.in_flight


class Queue:
    def __init__(self, arn: str, api: Api) -> None:
        self.arn = arn
        self.fifo = arn.endswith(".fifo")
        self._api = api

    @property
    def url(self) -> str:
        # botocore sends to its own endpoint, whichever host this names.
        _, partition, _, region, account, name, *_ = self.arn.split(":") + [""] * 5
        domain = "amazonaws.com.cn" if partition == "aws-cn" else "amazonaws.com"
        return f"https://sqs.{region}.{domain}/{account}/{name}"

    def facts(self, *, seconds: float = 30) -> QueueFacts:
        request = {"QueueUrl": self.url, "AttributeNames": ["All"]}
        (answer,) = self._api.call("get_queue_attributes", [request], seconds=seconds)
        if isinstance(answer, AwsError):
            raise AwsError(answer.code, f"reading {self.arn}: {answer.detail}")
        found = answer["Attributes"]
        policy = json.loads(found.get("RedrivePolicy") or "{}")
        return QueueFacts(
            visibility_seconds=int(found["VisibilityTimeout"]),
            retention_seconds=int(found["MessageRetentionPeriod"]),
            max_receive_count=int(policy["maxReceiveCount"]) if policy else None,
            max_message_bytes=int(found["MaximumMessageSize"]),
            dead_letter_arn=policy.get("deadLetterTargetArn"),
            visible=int(found["ApproximateNumberOfMessages"]),
            in_flight=int(found["ApproximateNumberOfMessagesNotVisible"]),
            delayed=int(found["ApproximateNumberOfMessagesDelayed"]),
        )

    def receive(
        self, *, calls: int, hide_seconds: int, wait_seconds: int, seconds: float = 30
    ) -> list[list[Message] | AwsError]:
        request = {
            "QueueUrl": self.url,
            "MaxNumberOfMessages": BATCH_ENTRIES,
            "VisibilityTimeout": hide_seconds,
            "WaitTimeSeconds": wait_seconds,
            "MessageAttributeNames": ["All"],
            "MessageSystemAttributeNames": ["All"],
        }
        return [
            answer if isinstance(answer, AwsError) else [self._message(m) for m in answer.get("Messages", [])]
            for answer in self._api.call("receive_message", [request] * calls, seconds=seconds)
        ]

    def send(self, messages: Sequence[Outgoing], *, seconds: float = 30) -> Confirmations:
        """Send in no set order: where order matters, send one message of a group at a time."""
        entries = [message.entry(fifo=self.fifo) for message in messages]
        return self._batch("send_message_batch", entries, seconds, [m.size_bytes for m in messages])

    def delete(self, receipts: Sequence[str], *, seconds: float = 30) -> Confirmations:
        return self._batch("delete_message_batch", [{"ReceiptHandle": r} for r in receipts], seconds)

    def hide(self, delays: Sequence[tuple[str, int]], *, seconds: float = 30) -> Confirmations:
        """Make each receipt's message visible again after its delay in seconds."""
        entries = [{"ReceiptHandle": receipt, "VisibilityTimeout": delay} for receipt, delay in delays]
        return self._batch("change_message_visibility_batch", entries, seconds)

    def _batch(
        self, operation: str, entries: list[dict[str, Any]], seconds: float, sizes: Sequence[int] = ()
    ) -> Confirmations:
        if not entries:
            return []
        chunks = list(_chunks(sizes or [0] * len(entries)))
        requests = [
            {"QueueUrl": self.url, "Entries": [{"Id": str(i), **entries[i]} for i in chunk]} for chunk in chunks
        ]
        results: Confirmations = [AwsError("NotConfirmed")] * len(entries)
        for chunk, answer in zip(chunks, self._api.call(operation, requests, seconds=seconds), strict=True):
            if isinstance(answer, AwsError):
                results[chunk.start : chunk.stop] = [answer] * len(chunk)
                continue
            for entry in answer.get("Successful", []):
                results[int(entry["Id"])] = None
            for entry in answer.get("Failed", []):
                results[int(entry["Id"])] = AwsError(entry["Code"], entry.get("Message", ""))
        return results

    def _message(self, received: dict[str, Any]) -> Message:
        attributes = {
            name: {"dataType": value["DataType"], "binaryValue": b64encode(value["BinaryValue"]).decode()}
            if value["DataType"].startswith("Binary")
            else {"dataType": value["DataType"], "stringValue": value["StringValue"]}
            for name, value in received.get("MessageAttributes", {}).items()
        }
        return Message(
            {
                "messageId": received["MessageId"],
                "receiptHandle": received["ReceiptHandle"],
                "body": received["Body"],
                "attributes": received.get("Attributes"),
                "messageAttributes": attributes,
                "eventSourceARN": self.arn,
            }
        )


def _chunks(sizes: Sequence[int]) -> Iterator[range]:
    """A batch holds ten entries, and no more bytes than a single message may."""
    start = total = 0
    for index, size in enumerate(sizes):
        if index > start and (index - start == BATCH_ENTRIES or total + size > MAX_BYTES):
            yield range(start, index)
            start, total = index, 0
        total += size
    yield range(start, len(sizes))
