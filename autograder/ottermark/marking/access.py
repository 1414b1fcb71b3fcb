"""Who may use the marking page."""

import secrets


class Access:
    """The token that every request for data must carry in a header.

    It is no cookie, because a browser sends those to every port of a host. A browser that we
    start gets a ticket that is good for the token once, as other users can read a command line.
    """

    def __init__(self) -> None:
        self.token = secrets.token_urlsafe(24)
        self._tickets: list[str] = []

    def admits(self, authorization: str) -> bool:
        return _same(authorization, f"Bearer {self.token}")

    def issue_ticket(self) -> str:
        ticket = secrets.token_urlsafe(24)
        self._tickets = [ticket]
        return ticket

    def redeem(self, ticket: str) -> bool:
        if not any(_same(ticket, issued) for issued in self._tickets):
            return False
        self._tickets = []
        return True


def _same(given: str, secret: str) -> bool:
    return given.isascii() and secrets.compare_digest(given, secret)
