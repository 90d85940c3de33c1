"""A time limit for code that runs in this very process."""

import _thread
import signal
import threading


class TimeLimit(BaseException):
    pass


class Clock:
    """Interrupts code that runs too long, in a way that works on Windows too."""

    def __init__(self) -> None:
        self.rang = False
        self._interrupted = False
        self._timer: threading.Timer | None = None

    def __enter__(self) -> None:
        self._previous = signal.signal(signal.SIGINT, self._on_signal)

    def __exit__(self, *error: object) -> None:
        self.stop()
        signal.signal(signal.SIGINT, self._previous)
        if self._interrupted:  # the student pressed Ctrl-C, and a call swallowed it
            raise KeyboardInterrupt

    def start(self, seconds: float) -> None:
        self.stop()
        self._timer = threading.Timer(seconds, self._ring)
        self._timer.start()

    def stop(self) -> None:
        self.rang = False
        if self._timer:
            self._timer.cancel()

    def _ring(self) -> None:
        self.rang = True
        if hasattr(signal, "pthread_kill"):  # which also wakes a sleep
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
        else:
            _thread.interrupt_main()

    def _on_signal(self, number: int, frame: object) -> None:
        self._interrupted |= not self.rang
        self.rang = True
        raise TimeLimit("it ran past its time limit")
