"""A copy of the project, for the real `sam build` and `sam deploy` to work in."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.template import ROOT


def run(*command, cwd=None, check=True, env=None, input=None):  # noqa: A002
    """Run one of this environment's programs."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "SAM_CLI_POLL_DELAY": "0.1"} | (env or {})
    done = subprocess.run(
        [str(word) for word in command], cwd=cwd, env=environment, input=input or "", capture_output=True, text=True
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def copy_project(folder, cron=None):
    for name in ("functions", "layers"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("template.yaml", "samconfig.toml", ".python-version"):
        shutil.copy(ROOT / name, folder)
    if cron:
        (folder / "layers/core/cron.yaml").write_text(cron)
    return folder
