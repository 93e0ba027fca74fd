"""What one Lambda sandbox keeps from batch to batch."""

import random
import time
from collections.abc import Callable

from sqsd_lambda.aws import Api
from sqsd_lambda.delivery.attempts import Attempts
from sqsd_lambda.delivery.brake import Brake
from sqsd_lambda.delivery.composer import Composer
from sqsd_lambda.delivery.exchange import Transport
from sqsd_lambda.delivery.settings import Settings
from sqsd_lambda.delivery.side_calls import SideCalls
from sqsd_lambda.telemetry import Telemetry


class Sandbox:
    def __init__(
        self,
        settings: Settings,
        *,
        transport: Transport,
        api: Api,
        telemetry: Telemetry,
        now: Callable[[], float] = time.time,
        jitter: Callable[[], float] = random.random,
    ) -> None:
        self.settings = settings
        self.transport = transport
        self.telemetry = telemetry
        self.now = now
        self.jitter = jitter
        self.sqs = SideCalls(api, telemetry, now)
        self.composer = Composer(settings)
        self.brake = Brake()
        self.attempts = Attempts(settings)
