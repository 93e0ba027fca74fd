"""The one adapter for HTTP: requests run side by side, each within RequestTimeout by the clock."""

import queue
import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import TYPE_CHECKING

from sqsd_lambda.delivery.call import Call
from sqsd_lambda.delivery.connections import Connections, public_tls
from sqsd_lambda.delivery.exchange import Finished, NoReply, Parcel, Reply, Request
from sqsd_lambda.delivery.settings import Settings
from sqsd_lambda.failure import Reason

if TYPE_CHECKING:
    from sqsd_lambda.delivery.auth.authenticator import Authenticator

# For calls that were cut off while their thread is stuck in a DNS look-up.
_SPARE_THREADS = 32
_PREPARE_SECONDS = 8


class Target:
    def __init__(self, settings: Settings) -> None:
        self._timeout_seconds = settings.request_timeout_seconds
        self._connections = Connections(settings.target_url)
        self._threads = ThreadPoolExecutor(settings.http_connections + _SPARE_THREADS)
        #: Oldest first, so also in the order in which they time out.
        self._running: dict[Call, tuple[Parcel, float]] = {}
        self._ended: queue.SimpleQueue[tuple[Call, Reply | NoReply, float]] = queue.SimpleQueue()
        self._authenticator: Authenticator | None = None
        self._tls = None
        if settings.auth_secret_arn or settings.sigv4_service:
            from sqsd_lambda.delivery.auth import authenticator

            self._authenticator = authenticator.Authenticator(settings)
            # The first fetch also imports boto3, which must not come out of a request's RequestTimeout.
            wait([self._threads.submit(self._authenticator.prepare)], timeout=_PREPARE_SECONDS)
        elif settings.target_url.scheme == "https":
            self._tls = public_tls()

    def start(self, parcel: Parcel, request: Request) -> None:
        call = Call(self._connections)
        self._running[call] = parcel, time.time()
        self._threads.submit(self._work, call, request)

    def wait(self, until: float) -> list[Finished]:
        for _, started_at in self._running.values():
            until = min(until, started_at + self._timeout_seconds)
            break
        finished = []
        with suppress(queue.Empty):
            ended = self._ended.get(timeout=min(max(until - time.time(), 0), threading.TIMEOUT_MAX))
            while True:
                if ended[0] in self._running:
                    finished.append(self._finish(*ended))
                ended = self._ended.get_nowait()
        now = time.time()
        while self._running:
            call, (_, started_at) = next(iter(self._running.items()))
            if now < started_at + self._timeout_seconds:
                break
            finished.append(self._finish(call, call.cut_off(), now))
        return finished

    def cut_off(self) -> None:
        while self._running:
            self._running.popitem()[0].cut_off()

    def _finish(self, call: Call, result: Reply | NoReply, ended_at: float) -> Finished:
        parcel, started_at = self._running.pop(call)
        return Finished(parcel, result, ended_at - started_at)

    def _work(self, call: Call, request: Request) -> None:
        try:
            result = self._authenticator.post(call, request) if self._authenticator else call.post(request, self._tls)
        except Exception as error:
            result = NoReply(Reason.INTERNAL_ERROR, type(error).__name__)
        self._ended.put((call, result, time.time()))
