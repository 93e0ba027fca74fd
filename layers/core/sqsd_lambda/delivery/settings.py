"""The forwarder's settings, checked once per sandbox."""

import re
from typing import NamedTuple
from urllib.parse import SplitResult, urlsplit

from sqsd_lambda.parameters import Parameters, SettingsError


class Settings(NamedTuple):
    target_url: SplitResult
    content_type: str
    request_timeout_seconds: int
    success_status_codes: frozenset[int]
    dead_letter_status_codes: frozenset[int]
    batch_mode: bool
    allowed_paths: tuple[str, ...]
    forward_metadata: bool
    unwrap_sns: bool
    auth_secret_arn: str
    sigv4_service: str
    http_connections: int
    batch_window_seconds: int
    #: The time between one sandbox's requests that keeps the whole stack within RateLimit.
    request_gap_seconds: float
    max_retries: int
    retry_delay_seconds: int
    max_retry_delay_seconds: int
    #: Zero if only the queue knows.
    visibility_seconds: int
    dead_letter_queue_arn: str


def read_settings(parameters: Parameters) -> Settings:
    rate_limit = parameters.rate("RateLimit", low=0.5)
    max_concurrency = parameters.whole("MaxConcurrency", 5, low=2, high=1000)
    visibility_seconds = parameters.whole("VisibilityTimeout", 0, low=1, high=43_200)
    settings = Settings(
        target_url=_target_url(parameters),
        content_type=parameters.text("ContentType", "application/json"),
        request_timeout_seconds=parameters.whole("RequestTimeout", 300, low=1, high=870),
        success_status_codes=_status_codes(parameters, "SuccessStatusCodes", "200-299"),
        dead_letter_status_codes=_status_codes(parameters, "DeadLetterStatusCodes"),
        batch_mode=parameters.choice("DeliveryMode", "message", "batch") == "batch",
        allowed_paths=tuple(parameters.items("AllowedPaths")),
        forward_metadata=parameters.flag("ForwardMetadata", default=True),
        unwrap_sns=parameters.flag("UnwrapSns", default=False),
        auth_secret_arn=parameters.text("AuthSecretArn"),
        sigv4_service=parameters.text("SigV4Service"),
        http_connections=parameters.whole("HttpConnections", 10, low=1, high=500),
        batch_window_seconds=parameters.whole("BatchWindow", 0, low=0, high=300),
        request_gap_seconds=max_concurrency / rate_limit if rate_limit else 0,
        max_retries=parameters.whole("MaxRetries", 10, low=1, high=100),
        retry_delay_seconds=parameters.whole("RetryDelay", 2, low=1, high=36_000),
        max_retry_delay_seconds=parameters.whole("MaxRetryDelay", 900, low=1, high=36_000),
        visibility_seconds=0 if parameters.text("ExistingQueueArn") else visibility_seconds,
        dead_letter_queue_arn=parameters.text("DeadLetterQueueArn"),
    )
    if not (settings.content_type.isascii() and settings.content_type.isprintable()):
        raise parameters.error("ContentType", "a media type such as application/json")
    if not all(path.startswith("/") for path in settings.allowed_paths):
        raise parameters.error("AllowedPaths", "paths that start with /, such as /jobs/*,/reports")
    if (settings.auth_secret_arn or settings.sigv4_service) and not _is_private(settings.target_url, parameters):
        raise SettingsError(
            "TargetUrl must be https when AuthSecretArn or SigV4Service is set. "
            "Credentials go over plain http only to loopback, or from inside a VPC (SubnetIds)"
        )
    return settings


def _target_url(parameters: Parameters) -> SplitResult:
    # A URL can hold a token, so these errors do not quote it.
    text = parameters.text("TargetUrl")
    try:
        url = urlsplit(text)
        host = (url.hostname or "").encode("idna")
        valid = url.scheme in ("http", "https") and host and url.port != 0 and not re.search(r"[\x00-\x20\x7f]", text)
    except ValueError:
        valid = False
    if not valid:
        raise SettingsError("TargetUrl must be an http or https URL, such as https://worker.example.com/jobs")
    if "@" in url.netloc:
        raise SettingsError("TargetUrl must not hold a user name or password. Put them in AuthSecretArn's secret")
    return url


def _status_codes(parameters: Parameters, name: str, default: str = "") -> frozenset[int]:
    codes: set[int] = set()
    for item in parameters.items(name, default):
        found = re.fullmatch(r"([2-5][0-9][0-9])(?: *- *([2-5][0-9][0-9]))?", item)
        span = range(int(found[1]), int(found[2] or found[1]) + 1) if found else None
        if not span:
            raise parameters.error(name, "codes or rising ranges from 200 to 599, such as 200-299,409")
        codes.update(span)
    if default and not codes:
        raise parameters.error(name, "at least one status code")
    return frozenset(codes)


def _is_private(url: SplitResult, parameters: Parameters) -> bool:
    loopback = re.fullmatch(r"localhost|::1|127(\.[0-9]{1,3}){3}", url.hostname or "")
    return url.scheme == "https" or bool(loopback or parameters.text("SubnetIds"))
