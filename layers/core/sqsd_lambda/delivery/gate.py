"""When a batch's next request may start: the deadline, HttpConnections, RateLimit and the brake."""

import math
from enum import StrEnum

from sqsd_lambda.delivery.brake import Brake
from sqsd_lambda.delivery.settings import Settings

# Kept after the last request's timeout, for dead letters and delays.
_SETTLE_SECONDS = 10
# Requests that may start before the target has shown life, unless there are more connections.
_FIRST_WAVE = 10


class Closed(StrEnum):
    """Why no more requests can start in this batch."""

    DEADLINE = "no time for a whole RequestTimeout"
    RATE_LIMIT = "no time within RateLimit"
    BRAKE = "the target is down"


class Gate:
    def __init__(self, settings: Settings, brake: Brake, *, now: float, deadline: float) -> None:
        self._settings = settings
        self._brake = brake
        spare_seconds = deadline - now - settings.request_timeout_seconds
        self._end = deadline - min(_SETTLE_SECONDS, max(spare_seconds / 2, 0.5))
        #: A request that starts by then can run for the whole of RequestTimeout.
        self._last_start = self._end - settings.request_timeout_seconds
        #: No wait ends later, so that waking a little late still leaves time to start.
        self._last_wake = self._last_start - 1
        self._first_start = min(brake.until, self._last_wake)
        self._next_slot = 0.0
        self._is_paced = settings.request_gap_seconds > 0
        #: How many more requests may start while no answer has shown the target to be alive.
        self.allowance: float = 1 if brake.is_on else max(_FIRST_WAVE, settings.http_connections)
        self._found_down: list[str] = []
        self._found_alive = False

    @property
    def leave_at(self) -> float:
        """Sitting out the last gap keeps RateLimit, whichever sandbox gets the next batch."""
        return min(self._next_slot, self._end)

    def opens_at(self, now: float, *, running: int) -> float | Closed:
        """Infinite if a request must end first."""
        if now > self._last_start:
            return Closed.DEADLINE
        if self._is_paced and self._next_slot > max(now, self._last_wake):
            return Closed.RATE_LIMIT
        if self.allowance <= 0:
            return math.inf if running else Closed.BRAKE
        if running >= self._settings.http_connections:
            return math.inf
        return max(self._first_start, self._next_slot if self._is_paced else 0)

    def lift(self, why: Closed) -> None:
        if why is Closed.RATE_LIMIT:
            self._is_paced = False
        else:
            self.allowance = math.inf

    def note_start(self, now: float) -> None:
        self.allowance -= 1
        if self._settings.request_gap_seconds:
            self._next_slot = max(now, self._next_slot) + self._settings.request_gap_seconds

    def note_answer(self, message_id: str, *, down: bool) -> None:
        if down:
            self._found_down.append(message_id)
        else:
            self._found_alive = True
            self.allowance = math.inf

    def close(self, now: float) -> None:
        if self._found_alive:
            self._brake.release()
        elif self._found_down:
            self._brake.apply(self._found_down, now=now)
