"""Confinement on Linux, put together from whatever the machine allows."""

import os
import socket
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

from ottermark.worker import scratch
from ottermark.worker.confinement import file_rules, libc, namespaces, paths, syscalls, users
from ottermark.worker.confinement.base import MAX_TASKS, Confinement, Site
from ottermark.worker.confinement.broker import calls, files, processes, sockets


@dataclass(frozen=True)
class _Means:
    namespaces: bool
    landlock: int
    broker: bool
    seccomp: bool


def arrangements(site: Site) -> Iterator[Confinement]:
    """The ways to confine a worker that may work on this machine, the best first."""
    seccomp = _works(lambda: syscalls.Rules().compiled().load())
    readable = paths.readable([*site.private, site.scratch])
    versions = dict.fromkeys([file_rules.version(), 0])
    for own_machine, landlock, broker in product((True, False), versions, (True, False)):
        if not broker or (seccomp and not own_machine):
            with suppress(OSError):  # An old libseccomp cannot write the broker's rules.
                yield Linux(site, _Means(own_machine, landlock, broker, seccomp), readable)


class Linux(Confinement):
    def __init__(self, site: Site, means: _Means, readable: list[Path]) -> None:
        self._site, self._means = site, means
        self._namespaces = None
        if means.namespaces:
            (root := site.scratch / "root").mkdir(exist_ok=True)
            self._namespaces = namespaces.Namespaces(root, readable, site.network)
        shown = [Path("/")] if means.namespaces else readable
        self._file_rules = file_rules.FileRules(shown, means.landlock)
        self._user: int | None = None
        self._find_spare_user()
        self._files = files.Files([*readable, site.scratch], under_landlock=bool(means.landlock))
        self._handlers: dict[str, calls.Handler] = {}
        if means.seccomp:
            self._filter = self._rules().compiled()
        if self._handlers:
            self._asking = syscalls.asking_about(list(self._handlers))

    def _find_spare_user(self) -> None:
        site, means = self._site, self._means
        self._spare = self._past_modes = False
        self._barrier: Path | None = None
        if os.geteuid() != 0:
            return
        needed = [*paths.environment(), site.scratch]
        closed = (paths.closed_to_others(p, from_the_top=not means.namespaces) for p in needed)
        self._barrier = next(filter(None, closed), None)
        # A spare user cannot reach an interpreter under a private home folder. Where something
        # else decides what can be opened, it is safe to let it past file modes.
        guarded = bool(means.landlock or means.namespaces)
        self._past_modes = guarded and bool(self._barrier)
        if guarded or not self._barrier:
            leave = partial(users.give_up_rights, users.SPARE_IDS[0], past_modes=self._past_modes)
            self._spare = _works(leave)
        if self._spare and not guarded:
            paths.close_to_others(site.private, keep=needed)

    def _rules(self) -> syscalls.Rules:
        """The seccomp rules. What they leave to the broker goes into its handlers."""
        site, means, rules = self._site, self._means, syscalls.Rules()
        internet = {socket.AF_INET, socket.AF_INET6, socket.AF_NETLINK}
        scoped = means.landlock >= file_rules.WITH_SCOPES
        if means.namespaces:
            # Abstract Unix sockets belong to the network, and so are shared when that is.
            local = {socket.AF_UNIX} if scoped or not site.network else set()
            rules.allow_sockets({*internet, *local})
            if not site.network:
                rules.forbid_datagrams()
            return rules
        rules.keep_one_group()
        if means.broker and not site.network:
            rules.allow_sockets({socket.AF_UNIX, socket.AF_INET}, streams_only=True)
            self._handlers["socket"] = sockets.create
            self._handlers["connect"] = lambda call: sockets.connect(self._files.folder, call)
        else:
            safe = site.alone or means.landlock >= file_rules.WITH_UNIX_SOCKETS
            local = {socket.AF_UNIX} if safe else set()
            rules.allow_sockets(local | internet if site.network else local)
        if means.broker and (means.landlock or not site.alone):
            self._handlers |= self._files.handlers()
        elif means.landlock or not self._spare:
            rules.forbid_attributes()
        if not scoped and not self._spare:
            rules.forbid_signals(brokered=means.broker)
            if means.broker:
                self._handlers |= dict.fromkeys(syscalls.SIGNALS, processes.signal)
        return rules

    @property
    def lack(self) -> str:
        if self._means.namespaces or self._means.landlock or self._spare:
            return "" if self._means.seccomp else "seccomp or libseccomp is missing"
        if self._barrier:
            return f"it has no Landlock, and {self._barrier} keeps a spare user from Python"
        return "it has no Landlock or namespaces, and only root can use a spare user instead"

    def __str__(self) -> str:
        means = self._means
        modes = " and file modes" if self._shares_folders else ""
        in_force = {
            "namespaces": means.namespaces,
            "Landlock (files)": means.landlock,
            f"a spare user{modes}": self._spare,
            f"seccomp ({'network allowed' if self._site.network else 'no network'})": means.seccomp,
        }
        if not (found := ", ".join(name for name, used in in_force.items() if used)):
            return super().__str__()
        return f"Student code is confined by {found} and limits on time and memory."

    def prepare(self) -> None:
        self._claim = None
        if self._spare:
            self._user, self._claim = users.claim()
            os.setgroups([])
        super().prepare()
        libc.look_up("capset", "mount", "prctl", "syscall", "unshare")
        if self._namespaces:
            self._namespaces.make()

    def hand_over(self, folder: str) -> None:
        if self._user is not None:
            scratch.hand_over(folder, self._user)
        if self._handlers:
            self._files.folder = folder
            self._from_worker, self._to_forker = socket.socketpair()

    def enter(self, folder: str, memory_mb: int) -> None:
        if self._claim:
            self._claim.close()
        with suppress(OSError):  # If the machine runs out of memory, this process goes first.
            libc.write("/proc/self/oom_score_adj", b"1000")
        super().enter(folder, memory_mb)
        if self._means.landlock and self._namespaces:
            self._file_rules.restrict_to([*namespaces.OWN_FOLDERS, "/dev/pts"])
        elif self._means.landlock:
            stand_ins = [f"{folder}/{own}" for own in scratch.STAND_INS.values()]
            self._file_rules.restrict_to([f"{folder}/{scratch.HOME}"], without_links=stand_ins)
        elif self._shares_folders:
            os.umask(0o077)
        if self._namespaces or (os.geteuid() == 0 and (self._spare or self._means.landlock)):
            users.give_up_rights(self._user, past_modes=self._past_modes)
        if self._means.seccomp:
            self._filter.load()
        if self._handlers:
            with self._from_worker, self._to_forker:
                listener = self._asking.load(listener=True)
                socket.send_fds(self._to_forker, [b"."], [listener])
                os.close(listener)

    def known_as(self, pid: int) -> int:
        return namespaces.known_outside_as(pid) if self._namespaces else pid

    def attend(self, judge: socket.socket) -> None:
        if not self._handlers:
            return
        self._to_forker.close()
        with self._from_worker:
            listeners = socket.recv_fds(self._from_worker, 1, 1)[1]
        handlers = {syscalls.number_of(name): each for name, each in self._handlers.items()}
        for listener in listeners:
            try:
                with users.acting_as(self._user, past_modes=self._past_modes):
                    calls.answer_calls(listener, handlers, judge)
            finally:
                os.close(listener)

    def clear(self, pid: int, folder: str) -> int:
        code = super().clear(pid, folder)
        self._files.clear()
        if self._user is not None and self._shares_folders:
            scratch.sweep(paths.SHARED_FOLDERS, self._user)
        return code

    @property
    def _shares_folders(self) -> bool:
        """Whether a worker can write where every user can."""
        return self._spare and not self._means.landlock and not self._namespaces

    def _move_in(self, folder: str) -> None:
        self._namespaces.enter(folder) if self._namespaces else super()._move_in(folder)

    def _kill_strays(self) -> None:
        namespaces.kill_the_others() if self._namespaces else super()._kill_strays()

    def _task_limit(self) -> int:
        return MAX_TASKS if self._spare else super()._task_limit()


def _works(step: Callable[[], object]) -> bool:
    """Try in a throwaway process a step that cannot be undone."""
    if (pid := os.fork()) == 0:
        try:
            step()
        except BaseException:
            os._exit(1)
        os._exit(0)
    return os.waitpid(pid, 0)[1] == 0
