import os
import signal
import socket
import subprocess
import sys

import pytest

from sqsd_lambda_cli.local.emulator import free_port
from tests.support.project import run
from tests.support.service import Service, eventually
from tests.support.template import ROOT


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_local_delivers_live_ignores_the_users_account_and_leaves_nothing_running(service, tmp_path, how):
    port = free_port()
    command = [
        sys.executable,
        "-m",
        "sqsd_lambda_cli",
        "local",
        "--target",
        service.url,
        "--port",
        str(port),
        "Fifo=true",
    ]
    with Service() as account:
        theirs = {"AWS_PROFILE": "production", "AWS_ENDPOINT_URL_SQS": account.url, "AWS_ENDPOINT_URL_S3": account.url}
        environment = os.environ | theirs | {"TMPDIR": str(tmp_path)}
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
            try:
                exports = next(line for line in process.stdout if "export" in line).split()[1:]
                run("sqsd-lambda", "send", "hello", "--group", "g", env=dict(pair.split("=") for pair in exports))
                assert next(line for line in process.stdout if "delivered" in line).split()[1] == service.seen[0].id
            finally:
                process.send_signal(how)
    eventually(lambda: not is_listening(port))
    assert account.seen == []
    assert how == signal.SIGKILL or (process.returncode, list(tmp_path.iterdir())) == (0, [])


@pytest.mark.parametrize(("source", "python"), [("wheel", "3.11"), ("git", "3.13")])
def test_installed_outside_the_checkout_the_demo_runs(tmp_path, source, python):
    if source == "wheel":
        run("uv", "build", "--out-dir", tmp_path, cwd=ROOT)
        url = next(tmp_path.glob("*.whl")).as_uri()
    else:
        url = f"git+{ROOT.as_uri()}"
    (tmp_path / ".python-version").write_text(python)  # For pyenv's shims.
    run("uv", "venv", "env", cwd=tmp_path)
    command = tmp_path / "env/bin/sqsd-lambda"

    run("uv", "pip", "install", "--python", "env", f"sqsd-lambda @ {url}", cwd=tmp_path)
    assert "`local` extra" in run(command, "local", "--demo", cwd=tmp_path, check=False).stderr
    run("uv", "pip", "install", "--python", "env", f"sqsd-lambda[local] @ {url}", cwd=tmp_path)
    assert "All 4 are accounted for" in run(command, "local", "--demo", cwd=tmp_path).stdout
