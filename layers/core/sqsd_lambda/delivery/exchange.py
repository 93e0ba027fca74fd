"""What passes between the forwarder and the target."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from sqsd_lambda.failure import Reason
from sqsd_lambda.message import Message

#: The messages that travel in one request: one, or many in batch mode.
Parcel = list[Message]


class Request(NamedTuple):
    #: Stays the same when the request is retried.
    id: str
    path: str
    headers: dict[str, str]
    body: bytes
    #: How much of the reply's body is worth reading.
    reply_bytes: int = 65_536


class Reply(NamedTuple):
    status: int
    #: Looks up a header by name.
    header: Callable[[str], str | None]
    body: bytes = b""
    #: False if the body was too long, broke off, or had not ended in time.
    whole: bool = True
    #: Credentials that went with the request, which the reply may echo.
    secrets: tuple[str, ...] = ()


class NoReply(NamedTuple):
    reason: Reason
    #: Safe to log.
    detail: str


class Finished(NamedTuple):
    parcel: Parcel
    result: Reply | NoReply
    seconds: float


class Transport(Protocol):
    def start(self, parcel: Parcel, request: Request) -> None: ...

    def wait(self, until: float) -> list[Finished]:
        """Return as soon as a request ends or times out, and at `until` at the latest."""

    def cut_off(self) -> None:
        """End every request that still runs."""
