"""Serving the marking page on the loopback address."""

import contextlib
import logging
import signal
import socket
from collections.abc import Callable
from pathlib import Path

from waitress.server import create_server

from ottermark.errors import OttermarkError
from ottermark.gradebook import Gradebook
from ottermark.marking.access import Access
from ottermark.marking.app import create_app
from ottermark.marking.refresher import Refresher

_LOOPBACK = "127.0.0.1"


def serve(folder: Path, port: int, ready: Callable[[str, str], None], access: Access) -> None:
    """Serve until interrupted, then bring the output files up to date.

    ``ready`` gets the address to print, and one that a browser can be started with once.
    """
    # A wrong folder should be an error in the terminal, not on the page.
    Gradebook.open(folder).close()
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise OttermarkError(
            f"Port {port} cannot be used: choose another, or leave --port out for a free one."
        ) from error
    # A browser's few requests at once are no overload to warn of.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    _interrupt_once()

    address = f"http://{_LOOPBACK}:{listener.getsockname()[1]}/"
    # While one connection stays open, SQLite keeps its log and does not fold it after each request.
    with listener, Gradebook.open(folder), Refresher(folder) as refresher:
        server = create_server(
            create_app(folder, access, refresher),
            sockets=[listener],
            max_request_body_size=2**21,
            threads=16,
        )
        with contextlib.suppress(KeyboardInterrupt):
            ready(
                f"{access.url or address}#token={access.token}",
                f"{address}#ticket={access.issue_ticket()}",
            )
            server.run()
    if refresher.problem:
        raise OttermarkError(refresher.problem)


def _interrupt_once() -> None:
    """Treat a closed terminal or a kill like Ctrl+C, and let no second one cut the last refresh."""
    signals = [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signals.append(signal.SIGHUP)

    def interrupt(*_: object) -> None:
        for number in signals:
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    for number in signals:
        signal.signal(number, interrupt)
