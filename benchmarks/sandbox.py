"""Stands in for Lambda's runtime: imports app.handler, and times each event that arrives on standard input.

What Lambda's own client has already imported is imported here first, and not counted.
"""

import decimal  # noqa: F401
import io
import json
import logging  # noqa: F401
import re
import sys
import time


class Context:
    def get_remaining_time_in_millis(self) -> int:
        return 680_000


def peak_megabytes() -> float:
    with open("/proc/self/status") as status:  # noqa: PTH123  pathlib would spare a contender its import.
        return int(re.findall(r"VmHWM:\s*(\d+)", status.read())[0]) / 1024


def main() -> None:
    report, log = sys.stdout, io.StringIO()
    sys.stdout = log
    for line in sys.stdin.buffer:
        wall, cpu = time.perf_counter(), time.process_time()
        response = __import__("app").handler(json.loads(line), Context())
        json.dumps(response)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        figures = {"wall": wall, "cpu": cpu, "log_bytes": log.tell(), "peak_mb": peak_megabytes()}
        print(json.dumps(figures | {"response": response}), file=report, flush=True)
        log.seek(0)
        log.truncate()


main()
