"""Turn messages into requests."""

from sqsd_lambda import sns
from sqsd_lambda.delivery import batch_mode
from sqsd_lambda.delivery.exchange import NoReply, Parcel, Request
from sqsd_lambda.delivery.headers import USER_AGENT, metadata_headers
from sqsd_lambda.delivery.paths import Paths
from sqsd_lambda.delivery.settings import Settings
from sqsd_lambda.failure import Reason
from sqsd_lambda.message import PATH, Message

MAX_HEADER_BYTES = 16_384


class Composer:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._paths = Paths(settings.target_url, settings.allowed_paths)

    def joins_batch(self, message: Message) -> bool:
        """Whether it can share a request. Periodic tasks and messages with their own path go singly."""
        if not self._settings.batch_mode:
            return False
        view = self._view(message)
        return not view.attributes or not (view.is_tick or PATH in view.attributes)

    def compose(self, parcel: Parcel) -> Request | NoReply:
        """The request, or why there can never be one."""
        if self.joins_batch(parcel[0]):
            return self._for_batch([self._view(message) for message in parcel])
        return self._for_message(self._view(parcel[0]))

    def _view(self, message: Message) -> Message:
        return sns.unwrapped(message) if self._settings.unwrap_sns else message

    def _for_message(self, message: Message) -> Request | NoReply:
        chosen = message.text(PATH)
        path = self._paths.own_with_query if chosen is None else self._paths.allowed(chosen)
        if path is None:
            return NoReply(Reason.PATH_NOT_ALLOWED, f"{PATH} is not in TargetUrl, cron.yaml or AllowedPaths")
        headers = {
            "User-Agent": USER_AGENT,
            "Content-Type": self._settings.content_type,
            "X-Aws-Sqsd-Msgid": message.id,
        }
        if self._settings.forward_metadata:
            headers |= metadata_headers(message, self._paths.own if path == self._paths.own_with_query else path)
        size = sum(map(len, headers)) + sum(map(len, headers.values()))
        if size > MAX_HEADER_BYTES:
            return NoReply(Reason.HEADERS_TOO_LARGE, f"{size} bytes of headers; the limit is {MAX_HEADER_BYTES}")
        return Request(message.id, path, headers, b"" if message.is_tick else message.body.encode())

    def _for_batch(self, messages: list[Message]) -> Request:
        headers = {"User-Agent": USER_AGENT, "Content-Type": "application/json"}
        if self._settings.forward_metadata:
            headers |= {"X-Aws-Sqsd-Queue": messages[0].queue_name, "X-Aws-Sqsd-Path": self._paths.own}
        body = batch_mode.body(messages, with_metadata=self._settings.forward_metadata)
        return Request(batch_mode.batch_id(messages), self._paths.own_with_query, headers, body, batch_mode.REPLY_BYTES)
