"""Who may use the marking page, and at which address."""

import secrets
from urllib.parse import urlsplit

from ottermark.errors import OttermarkError


class Access:
    """The token of ``name``, who started the server, and the proxy's ``url`` if there is one.

    A token travels in a header of our own. It is no cookie, because a browser sends those to every
    port of a host, and not in Authorization, which a proxy may take for its own. A browser that we
    start gets a ticket that is good for the token once, as other users can read a command line.
    """

    def __init__(self, name: str = "staff", url: str = "") -> None:
        self.name = name
        self.token = secrets.token_urlsafe(24)
        self._tickets: list[str] = []
        self.url = url and url.rstrip("/") + "/"
        self.hosts = ["127.0.0.1", "localhost", *([_host(self.url)] if url else [])]
        self.path = urlsplit(self.url).path.rstrip("/")

    def admits(self, token: str) -> bool:
        return _same(token, self.token)

    def issue_ticket(self) -> str:
        ticket = secrets.token_urlsafe(24)
        self._tickets = [ticket]
        return ticket

    def redeem(self, ticket: str) -> bool:
        if not any(_same(ticket, issued) for issued in self._tickets):
            return False
        self._tickets = []
        return True


def _host(url: str) -> str:
    wrong = OttermarkError(
        "--url must be the page's whole address as a browser sees it, such as "
        "https://hub.example.edu/user/staff/proxy/8123/."
    )
    try:
        parts = urlsplit(url)
    except ValueError as error:
        raise wrong from error
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.query or parts.fragment:
        raise wrong
    return parts.hostname


def _same(given: str, secret: str) -> bool:
    return given.isascii() and secrets.compare_digest(given, secret)
