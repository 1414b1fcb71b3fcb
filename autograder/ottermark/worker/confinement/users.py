"""Spare users, as whom root runs students' code."""

import os
import pwd
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ottermark.errors import OttermarkError
from ottermark.worker.confinement import rights

# Above ordinary accounts, below systemd's own ranges, and within what a container can map.
SPARE_IDS = range(60600, 61100)


def claim() -> tuple[int, socket.socket]:
    """A user id that no other forker has, for as long as the socket stays open."""
    held = socket.socket(socket.AF_UNIX)
    taken = {account.pw_uid for account in pwd.getpwall()}
    for user in (each for each in SPARE_IDS if each not in taken):
        with suppress(OSError):
            held.bind(f"\0ottermark-user-{user}")
            return user, held
    raise OttermarkError("Every spare user id is in use.")


def give_up_rights(user: int | None, *, past_modes: bool = False) -> None:
    """Become ``user`` for good, and keep no capability but, if asked, that to ignore file modes."""
    rights.gain_no_more()
    if user is not None:
        if past_modes:
            rights.keep_through_a_change_of_user()
        os.setgroups([])
        os.setresgid(user, user, user)
        os.setresuid(user, user, user)
        rights.see_itself()
    rights.drop_capabilities(past_modes=past_modes)


@contextmanager
def acting_as(user: int | None, *, past_modes: bool = False) -> Iterator[None]:
    """Have a worker's rights for a while. In Docker, root cannot look into its processes."""
    if user is None:
        yield
        return
    group = os.getegid()
    os.setegid(user)
    os.seteuid(user)
    try:
        if past_modes:
            rights.ignore_file_modes()
        yield
    finally:
        os.seteuid(0)
        os.setegid(group)
