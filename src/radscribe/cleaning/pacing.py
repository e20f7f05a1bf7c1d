"""One rate limit for all the threads that call a service."""

import threading
import time


class Pacer:
    """Spaces requests evenly, and wakes every waiting thread when the run stops."""

    def __init__(self, requests_per_minute: float) -> None:
        self._interval = 60 / requests_per_minute
        self._next = 0.0
        self._turn = threading.Lock()
        self._stopped = threading.Event()

    def wait_for_turn(self, delay: float = 0) -> bool:
        """Sleep for `delay`, then until a request may start. False means that the run has stopped."""
        self._stopped.wait(delay)
        with self._turn:
            self._stopped.wait(self._next - time.monotonic())
            self._next = time.monotonic() + self._interval
        return not self._stopped.is_set()

    def stop(self) -> None:
        self._stopped.set()
