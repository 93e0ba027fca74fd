"""Build the contenders with sam, start the stub, and run each contender in a process of its own."""

import compileall
import json
import os
import shutil
import ssl
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import trustme

from sqsd_lambda_cli.local.emulator import free_port, sealed, wait_for_port

HERE = Path(__file__).parent
QUEUE_ARN = "arn:aws:sqs:us-east-1:123456789012:jobs"
# What Lambda's Python runtime has besides the standard library. It is given bytecode, in the baselines' favour.
_RUNTIME_PACKAGES = ("boto3", "botocore", "dateutil", "jmespath", "s3transfer", "six", "urllib3")


class Invocation(NamedTuple):
    wall: float
    cpu: float
    log_bytes: int
    peak_mb: float
    response: dict[str, Any]


class Sandbox:
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self._process = process

    def invoke(self, event: bytes) -> Invocation:
        assert self._process.stdin
        assert self._process.stdout
        self._process.stdin.write(event + b"\n")
        self._process.stdin.flush()
        return Invocation(**json.loads(self._process.stdout.readline()))


class Rig:
    def __init__(self, cleanup: ExitStack) -> None:
        folder = self._folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        self.ports = {"http": free_port(), "https": free_port()}
        self.environment = sealed({}, self.ports["http"])
        for name, source in (("ours", HERE.parent), ("baselines", HERE / "baselines")):
            command = ["sam", "build", "--build-dir", str(folder / name)]
            subprocess.run(command, cwd=source, check=True, capture_output=True)
        (folder / "plain").mkdir()
        shutil.copy(HERE / "plain_redrive.py", folder / "plain/app.py")
        (folder / "runtime").mkdir()
        for name in _RUNTIME_PACKAGES:
            file = Path(import_module(name).__file__ or "")
            if file.name == "__init__.py":
                shutil.copytree(file.parent, folder / "runtime" / name)
            else:
                shutil.copy(file, folder / "runtime")
        compileall.compile_dir(folder / "runtime", quiet=1)

        # A bundle of the usual size, so that https pays for loading one.
        authority, usual = trustme.CA(), Path(ssl.get_default_verify_paths().cafile or os.devnull)
        (folder / "bundle.pem").write_bytes(usual.read_bytes() + authority.cert_pem.bytes())
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
        command = [sys.executable, str(HERE / "stub.py"), *map(str, self.ports.values()), str(folder / "server.pem")]
        stub = cleanup.enter_context(subprocess.Popen(command))
        cleanup.callback(stub.kill)
        assert wait_for_port(self.ports["http"], stub)

    def url(self, scheme: str, target: str) -> str:
        return f"{scheme}://127.0.0.1:{self.ports[scheme]}/{target}"

    @contextmanager
    def sandbox(self, contender: str, **variables: str) -> Iterator[Sandbox]:
        code = {
            "ours": ["ours/ForwarderFunction", "ours/CoreLayer/python"],
            "sequential": ["baselines/Sequential"],
            "async": ["baselines/Concurrent"],
            "our redrive": ["ours/RedriveFunction", "ours/CoreLayer/python"],
            "plain redrive": ["plain"],
        }[contender]
        environment = self.environment | {
            "PYTHONPATH": os.pathsep.join(str(self._folder / part) for part in [*code, "runtime"]),
            "LAMBDA_TASK_ROOT": str(self._folder / code[0]),
            "SSL_CERT_FILE": str(self._folder / "bundle.pem"),
            "REQUESTS_CA_BUNDLE": str(self._folder / "bundle.pem"),
            "STACK_NAME": "sqsd-lambda",
            "VISIBILITY_TIMEOUT": "1260",
            "QUEUE_ARN": QUEUE_ARN,
            "DEAD_LETTER_QUEUE_ARN": QUEUE_ARN + "-dead",
        }
        # -B, because Lambda's folders are read-only. -S and -P, so that nothing else can be imported.
        command = [sys.executable, "-B", "-S", "-P", str(HERE / "sandbox.py")]
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(command, env=environment | variables, **pipes) as process:
            try:
                yield Sandbox(process)
            finally:
                process.kill()
