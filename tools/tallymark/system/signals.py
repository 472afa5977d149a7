"""Turn the signals that end a run into an exception, so that its commands stop and its scratch folder is removed."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType

_SIGNAL_NAMES = ("SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK")
# SIGINT is not listed, because Python handles it itself.
STOPPING_SIGNALS = [getattr(signal, name) for name in _SIGNAL_NAMES if hasattr(signal, name)]


@contextmanager
def _reraise_dropped_interrupts() -> Iterator[None]:
    """Raise a KeyboardInterrupt again if it arrived in a finalizer, where Python would print it and go on."""
    previous_hook = sys.unraisablehook

    def handle_dropped_exception(dropped: "sys.UnraisableHookArgs") -> None:
        if dropped.exc_type is KeyboardInterrupt:
            # This hook cannot raise either. A profile function can, at the next call or return, and is then unset.
            sys.setprofile(interrupt_outside_hook)
        else:
            previous_hook(dropped)

    def interrupt_outside_hook(frame: FrameType, *_: object) -> None:
        if frame.f_code is not handle_dropped_exception.__code__:
            raise KeyboardInterrupt

    sys.unraisablehook = handle_dropped_exception
    try:
        yield
    finally:
        sys.unraisablehook = previous_hook


@contextmanager
def interrupt_on_signals() -> Iterator[None]:
    """Raise KeyboardInterrupt at the first stopping signal. An ignored signal, as under nohup, stays ignored."""
    has_arrived = False

    def interrupt(*_: object) -> None:
        nonlocal has_arrived
        if not has_arrived:  # A terminal that closes sends several, and a second would cut the clean-up short.
            has_arrived = True
            raise KeyboardInterrupt

    is_main_thread = threading.current_thread() is threading.main_thread()
    with ExitStack() as cleanups:
        if is_main_thread:  # No other thread may set a handler.
            cleanups.enter_context(_reraise_dropped_interrupts())
            for number in STOPPING_SIGNALS:
                if signal.getsignal(number) != signal.SIG_IGN:
                    previous_handler = signal.signal(number, interrupt)
                    cleanups.callback(signal.signal, number, previous_handler)
        yield
