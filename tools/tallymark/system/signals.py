"""Signals that end a run in good order, so that its commands stop and its scratch folder is removed."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

_NAMES = ("SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK")
# Beside SIGINT, which Python handles itself.
STOPPING_SIGNALS = [getattr(signal, name) for name in _NAMES if hasattr(signal, name)]


@contextmanager
def interrupt_on_signals() -> Iterator[None]:
    """Raise KeyboardInterrupt at the first stopping signal. One that is ignored, as under nohup, stays ignored."""
    has_arrived = False

    def interrupt(*_: object) -> None:
        nonlocal has_arrived
        if not has_arrived:  # A terminal that closes sends several, and a second would cut the clean-up short.
            has_arrived = True
            raise KeyboardInterrupt

    is_main_thread = threading.current_thread() is threading.main_thread()
    with ExitStack() as handlers:
        for number in STOPPING_SIGNALS if is_main_thread else ():
            if signal.getsignal(number) != signal.SIG_IGN:
                handlers.callback(signal.signal, number, signal.signal(number, interrupt))
        yield
