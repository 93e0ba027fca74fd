"""The target, SQS and Secrets Manager, lean enough not to be what is measured. Runs as its own process.

Arguments: the http port, the https port and a PEM file. The target's path says how it behaves.
"""

import asyncio
import json
import re
import ssl
import sys
import time
import zlib
from collections import deque
from typing import Any

SQS_SECONDS = 0.01
SECRET = {"headers": {"Authorization": "Bearer 0123456789abcdef"}, "signing_secret": "whsec_" + "YWJj" * 8}
FAILING_MARK = b"please-fail"

dead_letters: deque[int] = deque()
_LETTER = {"Body": "x" * 1000, "Attributes": {"SentTimestamp": "1000"}}
_QUEUE = {"VisibilityTimeout": 1260, "MessageRetentionPeriod": 604_800, "MaximumMessageSize": 1_048_576}


def target_seconds(path: bytes, head: bytes) -> float:
    if path == b"/long-tail":
        # By id, so that every contender meets the same slow messages.
        message_id = re.search(rb"(?i)msgid: (\S+)", head)
        roll = zlib.crc32(message_id[1] if message_id else head) % 100
        return 1 if roll == 0 else 0.2 if roll < 10 else 0.02
    return 0.05 if path == b"/50ms" else 0


def aws_answer(operation: bytes, request: dict[str, Any]) -> tuple[dict[str, Any], float]:
    if operation == b"GetSecretValue":
        return {"SecretString": json.dumps(SECRET)}, SQS_SECONDS
    if operation == b"GetQueueAttributes":
        counts = {"": len(dead_letters), "NotVisible": 0, "Delayed": 0}
        attributes = _QUEUE | {f"ApproximateNumberOfMessages{kind}": count for kind, count in counts.items()}
        return {"Attributes": {name: str(value) for name, value in attributes.items()}}, SQS_SECONDS
    if operation == b"ReceiveMessage":
        numbers = [dead_letters.popleft() for _ in range(min(10, len(dead_letters)))]
        messages = [{"MessageId": f"m-{number}", "ReceiptHandle": f"{number:0400}", **_LETTER} for number in numbers]
        return {"Messages": messages}, SQS_SECONDS + (0 if messages else request["WaitTimeSeconds"])
    if operation == b"TagQueue":  # How the benchmark fills the DLQ.
        dead_letters.extend(range(int(request["Tags"]["fill"])))
    return {"Successful": [{"Id": entry["Id"]} for entry in request.get("Entries", [])], "Failed": []}, SQS_SECONDS


async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        while True:
            head = await reader.readuntil(b"\r\n\r\n")
            arrived = time.monotonic()
            length = re.search(rb"(?i)content-length: (\d+)", head)
            body = await reader.readexactly(int(length[1]) if length else 0)
            if operation := re.search(rb"X-Amz-Target: \w+\.(\w+)", head):
                answer, seconds = aws_answer(operation[1], json.loads(body))
                status, reply = 200, json.dumps(answer).encode()
            else:
                seconds = target_seconds(head.split(b" ", 2)[1], head)
                status, reply = 500 if body.startswith(FAILING_MARK) else 200, b"ok"
            if seconds:
                await asyncio.sleep(arrived + seconds - time.monotonic())
            writer.write(b"HTTP/1.1 %d X\r\nContent-Length: %d\r\n\r\n%s" % (status, len(reply), reply))
    except (asyncio.IncompleteReadError, OSError):
        writer.close()


async def main(http_port: str, https_port: str, pem_file: str) -> None:
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(pem_file)
    await asyncio.start_server(serve, "127.0.0.1", int(https_port), ssl=tls, backlog=1024, limit=2**23)
    server = await asyncio.start_server(serve, "127.0.0.1", int(http_port), backlog=1024, limit=2**23)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
