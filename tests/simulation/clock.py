"""Simulated time. Each process is a greenlet that runs until it sleeps, so a seed fixes the whole run."""

import heapq
import itertools

from greenlet import getcurrent, greenlet

START = 1_800_000_000.0


class Clock:
    def __init__(self):
        self.time = START
        self._sleepers = []
        self._order = itertools.count()
        self._main = getcurrent()

    def now(self):
        return self.time

    def spawn(self, function):
        heapq.heappush(self._sleepers, (self.time, next(self._order), greenlet(function, self._main)))

    def sleep(self, seconds):
        if getcurrent() is self._main:
            self.run(seconds)
        else:
            # Even no time at all takes a moment, as it does on a real clock.
            heapq.heappush(self._sleepers, (self.time + max(seconds, 1e-4), next(self._order), getcurrent()))
            self._main.switch()

    def run(self, seconds):
        end = self.time + seconds
        while self._sleepers and self._sleepers[0][0] <= end:
            self.time, _, process = heapq.heappop(self._sleepers)
            process.switch()
        self.time = end
