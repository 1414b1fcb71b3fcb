"""The connection to a Dask scheduler, with a sentence for each way in which it fails."""

import logging
import re
import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import dask.config
from distributed import Client

from ottermark.errors import OttermarkError

CONNECT_SECONDS = 10
_IN_THE_CLEAR = ("tcp", "ws", "ucx")
_THIS_MACHINE = re.compile(r"localhost|::1|127(\.\d+){3}")


@contextmanager
def connect(address: str) -> Iterator[Client]:
    with _quiet_dask(), closing(_client(address)) as client:
        yield client


@contextmanager
def noticing_loss(client: Client, address: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if isinstance(error, OSError | CancelledError) or client.status != "running":
            raise OttermarkError(
                f"The connection to the cluster at {address} was lost; run this again, which "
                "goes on from what was finished."
            ) from error
        raise


def _client(address: str) -> Client:
    advice = "give the address that it printed, such as tls://head-node:8786"
    try:
        if not address.strip():
            raise ValueError("it is empty")
        _require_privacy(address.strip())
        # For debugging, a client would keep its last thousand messages, and so submissions.
        with dask.config.set({"distributed.admin.low-level-log-length": 0}):
            return Client(address.strip(), timeout=CONNECT_SECONDS, set_as_default=False)
    except OttermarkError:
        raise
    except ValueError as error:
        raise OttermarkError(f"{address!r} is no scheduler's address; {advice}.") from error
    except (TypeError, RuntimeError) as error:
        raise OttermarkError(
            f"Dask's TLS settings here do not suit {address} ({str(error).rstrip('.')})."
        ) from error
    except Exception as error:
        raise OttermarkError(
            f"No Dask scheduler answered at {address}; check that it is running and has the same "
            f"TLS settings as this machine, and {advice}."
        ) from error


def _require_privacy(address: str) -> None:
    """The answers and the submissions do not leave this machine in the clear."""
    parts = urlsplit(address if "://" in address else f"tcp://{address}")
    if parts.scheme in _IN_THE_CLEAR and not _THIS_MACHINE.fullmatch(parts.hostname or ""):
        raise OttermarkError(
            f"{address} has no TLS, so anyone who can reach it could read the answers and forge "
            "grades; start the scheduler with '--protocol tls' and give its tls:// address."
        )


@contextmanager
def _quiet_dask() -> Iterator[None]:
    """Its client logs tracebacks for what we say in a sentence, and warns of any large job."""
    logger = logging.getLogger("distributed.client")
    disabled, logger.disabled = logger.disabled, True
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph|Large object")
            yield
    finally:
        logger.disabled = disabled
