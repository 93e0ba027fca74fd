"""`send`: put messages on the queue."""

import io
import json
import shutil
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, NamedTuple, Self

from sqsd_lambda import cron, failure
from sqsd_lambda.message import MAX_BYTES, Attributes
from sqsd_lambda.outgoing import Outgoing
from sqsd_lambda.periodic.ticks import tick
from sqsd_lambda.sqs import Queue
from sqsd_lambda_cli import export_format, terminal
from sqsd_lambda_cli.cron_file import USUAL_FILE
from sqsd_lambda_cli.errors import CliError
from sqsd_lambda_cli.sendable import check_sendable
from sqsd_lambda_cli.stack import Stack

_WAVE_MESSAGES = 160
_WAVE_BYTES = 4_000_000
# JSON's escapes can make an exported line several times the size of its message.
_LONGEST_LINE = 8 * MAX_BYTES

#: Where it came from, the message, and its failure record if it was exported.
_Draft = tuple[str, Outgoing, failure.Record]


class Source(NamedTuple):
    body: str | None
    file: Path | None
    task: str | None
    cron_file: Path | None


class Extras(NamedTuple):
    attributes: Attributes
    group: str | None
    delay_seconds: int | None

    @classmethod
    def parse(cls, attribute_options: list[str], group: str | None, delay_seconds: int | None) -> Self:
        attributes: Attributes = {}
        for option in attribute_options:
            key, equals, value = option.partition("=")
            name, _, data_type = key.partition(":")
            if not equals or data_type.startswith("Binary"):
                raise CliError(f"--attribute is {option!r}, but must be NAME=TEXT or NAME:Number=5")
            attributes[name] = {"dataType": data_type or "String", "stringValue": value}
        return cls(attributes, group, delay_seconds)


def send_messages(stack: Stack, source: Source, extras: Extras, *, as_json: bool) -> None:
    if sum(choice is not None for choice in (source.body, source.file, source.task)) > 1:
        raise CliError("Give only one of a body, --file and --task.")
    queue = stack.queue
    max_bytes = queue.facts().max_message_bytes

    with ExitStack() as files:
        lines = _open_lines(source, files)

        def messages() -> Iterator[tuple[str, Outgoing]]:
            for place, draft, record in _read_lines(lines) if lines else [_single(source, fifo=queue.fifo)]:
                message = draft._replace(
                    attributes=draft.attributes | extras.attributes,
                    group=draft.group or extras.group,
                    deduplication_id=draft.deduplication_id or uuid.uuid4().hex,
                    delay_seconds=draft.delay_seconds if extras.delay_seconds is None else extras.delay_seconds,
                )
                try:
                    check_sendable(message, fifo=queue.fifo, max_bytes=max_bytes)
                except ValueError as error:
                    raise CliError(f"Nothing was sent. {place}: {error}.") from None
                yield place, message.with_record(record, max_bytes=max_bytes) if record else message

        total = sum(1 for _ in messages())  # Bad input shows itself before anything is sent.
        sent = _send(queue, messages())
    if as_json:
        terminal.print_json({"sent": sent, "failed": total - sent})
    else:
        terminal.say(f"Sent {sent:,}." if sent == total else f"Sent {sent:,} of {total:,}.")
        terminal.hint(f"Next: {stack.command('status')}")
    if sent < total:
        raise SystemExit(1)


def _open_lines(source: Source, files: ExitStack) -> IO[str] | None:
    """The JSON Lines to send, in a form that can be read twice. None if the source is one message."""
    if source.task is not None or source.body not in (None, "-"):
        return None
    if not source.file and sys.stdin.isatty():
        raise CliError("Give a body, --file or --task, or pipe JSON Lines in.")
    if source.file:
        stream: IO[bytes] = files.enter_context(source.file.open("rb"))
        if f'"{export_format.MARKER}"'.encode() not in stream.read(100):
            return None
    else:
        stream = files.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(sys.stdin.buffer, stream)
    return io.TextIOWrapper(stream, encoding="utf-8-sig")


def _single(source: Source, *, fifo: bool) -> _Draft:
    if source.task is not None:
        tasks = {task.name: task for task in cron.read_tasks(source.cron_file or USUAL_FILE)}
        if source.task not in tasks:
            raise CliError(f"cron.yaml has no task named {source.task!r}. It has: {', '.join(tasks) or 'none'}")
        return source.task, tick(tasks[source.task], datetime.now(UTC), fifo=fifo), {}
    if source.file:
        with source.file.open(encoding="utf-8-sig", newline="") as stream:
            return str(source.file), Outgoing(stream.read(MAX_BYTES + 1), {}), {}
    return "The message", Outgoing(source.body or "", {}), {}


def _read_lines(stream: IO[str]) -> Iterator[_Draft]:
    """An exported line is a whole message. Any other line is a body."""
    stream.seek(0)
    for number, raw in enumerate(iter(lambda: stream.readline(_LONGEST_LINE), ""), start=1):
        if not (text := raw.strip()):
            continue
        try:
            line = json.loads(text)
            is_export = isinstance(line, dict) and export_format.MARKER in line
            message, record = export_format.imported(line) if is_export else (Outgoing(text, {}), failure.Record())
        except (json.JSONDecodeError, RecursionError):
            why = "is too long" if len(raw) == _LONGEST_LINE else "is not JSON. To send other text, use --file"
            raise CliError(f"Nothing was sent. Line {number} {why}.") from None
        except ValueError as error:
            raise CliError(f"Nothing was sent. Line {number}: {error}.") from None
        yield f"Line {number}", message, record


def _send(queue: Queue, messages: Iterator[tuple[str, Outgoing]]) -> int:
    """Stops after the first wave with a failure, so that a FIFO group keeps its order."""
    sent = 0
    for wave in _waves(messages, fifo=queue.fifo):
        errors = queue.send(list(wave.values()))
        sent += errors.count(None)
        if any(errors):
            for place, error in zip(wave, errors, strict=True):
                if error:
                    terminal.warn(f"{place} was not sent: {error}")
            terminal.warn(f"Stopped. Nothing after {list(wave)[-1].lower()} was sent.")
            break
    return sent


def _waves(messages: Iterator[tuple[str, Outgoing]], *, fifo: bool) -> Iterator[dict[str, Outgoing]]:
    """Messages that may be sent in any order."""
    wave: dict[str, Outgoing] = {}
    size = 0
    for place, message in messages:
        repeats_group = fifo and any(other.group == message.group for other in wave.values())
        if repeats_group or len(wave) == _WAVE_MESSAGES or size > _WAVE_BYTES:
            yield wave
            wave, size = {}, 0
        wave[place] = message
        size += message.size_bytes
    yield wave
