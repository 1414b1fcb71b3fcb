"""The connection to a Dask scheduler, with a sentence for each way in which it fails."""

import logging
import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager

import dask.config
from distributed import Client

from ottermark.errors import OttermarkError

CONNECT_SECONDS = 10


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
        # For debugging, a client would keep its last thousand messages, and so submissions.
        with dask.config.set({"distributed.admin.low-level-log-length": 0}):
            return Client(address.strip(), timeout=CONNECT_SECONDS, set_as_default=False)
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
