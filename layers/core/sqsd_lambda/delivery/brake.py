"""Slow down while the target is down.

Lambda polls at full speed however many messages fail. A sandbox that waits holds one of the mapping's
places, so waiting sandboxes slow the whole stack without sharing any state.
"""

# One or two messages that keep failing say more about themselves than about the target.
_WITNESSES = 3
_FIRST_WAIT_SECONDS = 2
_LONGEST_WAIT_SECONDS = 30


class Brake:
    def __init__(self) -> None:
        self._witnesses: set[str] = set()
        self._wait_seconds = 0
        #: When the next probe is due.
        self.until = 0.0

    @property
    def is_on(self) -> bool:
        return self._wait_seconds > 0

    def release(self) -> None:
        """The target showed life."""
        self._witnesses.clear()
        self._wait_seconds = 0
        self.until = 0

    def apply(self, message_ids: list[str], *, now: float) -> None:
        """Every request of a batch found the target down. `message_ids` has one for each."""
        if len(self._witnesses) < _WITNESSES:
            self._witnesses.update(message_ids)
        if len(self._witnesses) >= _WITNESSES:
            self._wait_seconds = min(self._wait_seconds * 2 or _FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS)
            self.until = now + self._wait_seconds
