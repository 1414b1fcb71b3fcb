"""What the file system under a gradebook allows."""

import logging
from functools import cache
from pathlib import Path

# On these, every process that opens a file runs on this machine, and so can share memory.
_LOCAL = frozenset(
    "apfs bcachefs btrfs ext2 ext3 ext4 f2fs hfs ntfs overlay refs tmpfs ufs xfs zfs".split()  # noqa: SIM905
)
# With these options or kinds, a lock binds only the machine that takes it.
_PRIVATE_LOCKS = frozenset(
    {"nolock", "nolocks", "locallocks", "local_lock=all", "local_lock=posix", "nobrl", "localflock"}
    | {"fuse.sshfs", "fuse.rclone", "fuse.s3fs", "fuse.gcsfuse"}
)

_log = logging.getLogger(__name__)


@cache
def is_local(folder: Path) -> bool:
    """Whether the folder is surely on this machine's own disk. It warns, once, of unsafe locks."""
    import psutil

    path = folder.resolve()
    above = [m for m in psutil.disk_partitions(all=True) if path.is_relative_to(m.mountpoint)]
    if not above:
        return False
    # Of two mounts at one place, the later hides the earlier.
    mount = max(reversed(above), key=lambda each: len(each.mountpoint))
    traits = {mount.fstype.lower(), *mount.opts.split(",")}
    if private := sorted(traits & _PRIVATE_LOCKS):
        _log.warning(
            "%s is on a network folder whose locks do not reach other machines (%s). Use it from "
            "one machine only: two at once could damage the gradebook.",
            folder,
            private[0],
        )
    return mount.fstype.lower() in _LOCAL and "remote" not in traits
