"""SQS's API over strict queues, with requests checked against botocore's model, and faults on demand."""

import json
from functools import cache

import botocore.session
from botocore import xform_name
from botocore.validate import validate_parameters

from sqsd_lambda.aws import AwsError
from tests.simulation.strict_queue import MIB, entry_size


@cache
def _shapes():
    model = botocore.session.get_session().get_service_model("sqs")
    return {xform_name(name): model.operation_model(name).input_shape for name in model.operation_names}


def system_attributes(message):
    attributes = {
        "ApproximateReceiveCount": str(message.receives),
        "SentTimestamp": str(int(message.sent_at * 1000)),
        "ApproximateFirstReceiveTimestamp": str(int(message.first_received_at * 1000)),
        "SenderId": "AIDAEXAMPLE",
        "MessageGroupId": message.group,
        "AWSTraceHeader": message.trace,
        "DeadLetterQueueSourceArn": message.source_arn,
    }
    return {name: value for name, value in attributes.items() if value}


class StrictApi:
    """`fault(operation)` may give "throttle", "lost answer" or "entry", or raise to kill the caller."""

    def __init__(self, *queues, sleep=lambda seconds: None, fault=lambda operation: None):
        self.queues = {queue.name: queue for queue in queues}
        self.sleep = sleep
        self.fault = fault
        self.calls = []

    def call(self, operation, requests, *, seconds):
        if seconds <= 0:
            return [AwsError("OutOfTime") for _ in requests]
        self.sleep(min(0.01, seconds))
        answers = [self._one(operation, request) for request in requests]
        if operation == "receive_message" and not answers[0]:
            self.sleep(requests[0]["WaitTimeSeconds"])
        self.fault("answered")
        return answers

    def _one(self, operation, request):
        validate_parameters(request, _shapes()[operation])
        self.calls.append((operation, request["QueueUrl"].rpartition("/")[2]))
        fault = self.fault(operation)
        try:
            if fault == "throttle":
                raise AwsError("RequestThrottled")
            queue = self.queues.get(request["QueueUrl"].rpartition("/")[2])
            if not queue:
                raise AwsError("QueueDoesNotExist")
            if "Entries" in request:
                answer = self._batch(operation, queue, request["Entries"], fail_first=fault == "entry")
            else:
                answer = getattr(self, operation)(queue, request)
        except AwsError as error:
            return error
        return AwsError("ReadTimeoutError") if fault == "lost answer" else answer

    def _batch(self, operation, queue, entries, *, fail_first):
        if not 1 <= len({entry["Id"] for entry in entries}) == len(entries) <= 10:
            raise AwsError("TooManyEntriesInBatchRequest")
        if operation == "send_message_batch" and sum(map(entry_size, entries)) > MIB:
            raise AwsError("BatchRequestTooLong")
        answer = {"Successful": [], "Failed": []}
        for entry in entries:
            try:
                if fail_first and entry is entries[0]:
                    raise AwsError("InternalError")
                if operation == "send_message_batch":
                    queue.send(entry)
                elif operation == "delete_message_batch":
                    queue.delete(entry["ReceiptHandle"])
                else:
                    queue.change_visibility(entry["ReceiptHandle"], entry["VisibilityTimeout"])
                answer["Successful"].append({"Id": entry["Id"]})
            except AwsError as error:
                answer["Failed"].append({"Id": entry["Id"], "Code": error.code, "SenderFault": True})
        return answer

    def receive_message(self, queue, request):
        messages = [
            {
                "MessageId": message.id,
                "ReceiptHandle": message.receipt,
                "Body": message.body,
                "Attributes": system_attributes(message),
                "MessageAttributes": message.attributes,
            }
            for message in queue.receive(request["MaxNumberOfMessages"], request["VisibilityTimeout"])
        ]
        return {"Messages": messages} if messages else {}

    def get_queue_attributes(self, queue, _request):
        in_flight = queue.in_flight()
        attributes = {
            "VisibilityTimeout": queue.visibility,
            "MessageRetentionPeriod": queue.retention,
            "MaximumMessageSize": queue.max_bytes,
            "ApproximateNumberOfMessages": len(queue.messages) - in_flight,
            "ApproximateNumberOfMessagesNotVisible": in_flight,
            "ApproximateNumberOfMessagesDelayed": 0,
        }
        if queue.max_receives:
            policy = {"maxReceiveCount": queue.max_receives, "deadLetterTargetArn": queue.dead_letters.arn}
            attributes["RedrivePolicy"] = json.dumps(policy)
        return {"Attributes": {name: str(value) for name, value in attributes.items()}}
