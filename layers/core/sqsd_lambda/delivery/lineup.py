"""Which of a batch's messages may start next."""

from collections.abc import Callable

from sqsd_lambda.delivery.exchange import Parcel
from sqsd_lambda.message import Message


class Lineup:
    def __init__(self, messages: list[Message], *, oldest_first: bool) -> None:
        if oldest_first:
            # A message that was handed back before must not be the one handed back again.
            messages = sorted(messages, key=lambda message: -message.receive_count)
        self.waiting = dict.fromkeys(messages)
        self._busy_lanes: set[str] = set()

    def next_parcel(self, joins_batch: Callable[[Message], bool]) -> Parcel:
        """Take the next request's messages, passing nothing that is earlier in its lane."""
        parcel: Parcel = []
        passed_lanes: set[str] = set()
        for message in self.waiting:
            if message.lane in self._busy_lanes or message.lane in passed_lanes:
                continue
            if joins_batch(message):
                parcel.append(message)
            elif parcel:
                passed_lanes.add(message.lane)
            else:
                parcel = [message]
                break
        for message in parcel:
            del self.waiting[message]
            self._busy_lanes.add(message.lane)
        return parcel

    def finish(self, parcel: Parcel) -> None:
        self._busy_lanes.difference_update([message.lane for message in parcel])

    def withdraw(self, leaves: Callable[[Message], bool]) -> list[Message]:
        """Take out waiting messages that will not be sent."""
        leaving = [message for message in self.waiting if leaves(message)]
        for message in leaving:
            del self.waiting[message]
        return leaving
