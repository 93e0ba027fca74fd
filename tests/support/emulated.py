import os
from contextlib import contextmanager
from unittest import mock

from sqsd_lambda_cli.local.emulator import emulator, free_port, sealed


@contextmanager
def emulated_aws(**settings):
    """ministack, with this process and its children pointed at it."""
    port = free_port()
    with mock.patch.dict(os.environ, sealed(os.environ, port), clear=True), emulator(port, **settings):
        yield
