"""Stopping on request: clean up, and never look finished."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

STOP_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


@contextmanager
def interruptible() -> Iterator[None]:
    """SIGTERM and SIGHUP unwind the block as Ctrl-C does, and then exit with 128 plus the signal's number.

    The signal decides how the block ends, whatever was raised on the way out. Lightning turns SIGTERM into an exit
    with status 0, and Ctrl-C into one with status 1; DuckDB turns both into errors of its own.
    """
    received: list[int] = []

    def stop(number: int, frame: Any) -> None:
        if received and number != signal.SIGINT:
            return  # sent to the process and again to its group; the clean-up goes on
        received.append(number)
        if callable(handler := before[number]):
            handler(number, frame)
        raise KeyboardInterrupt

    handled = STOP_SIGNALS if threading.current_thread() is threading.main_thread() else []
    before: dict[int, Any] = {
        each: handler for each in handled if (handler := signal.getsignal(each)) not in (signal.SIG_IGN, None)
    }
    try:
        for number in before:
            signal.signal(number, stop)
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        if received:
            raise (KeyboardInterrupt() if received[0] == signal.SIGINT else SystemExit(128 + received[0])) from None
