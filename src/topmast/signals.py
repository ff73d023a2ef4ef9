"""Stopping in good order."""

import signal


def interrupt_on_termination() -> None:
    """A scheduler's SIGTERM then acts as Ctrl-C does, which cancels a job on a server."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
