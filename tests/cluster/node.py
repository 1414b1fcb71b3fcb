"""One process of a Dask cluster that listens on, and addresses, nothing but loopback.

python node.py scheduler FILE
python node.py worker FILE NAME [--unconfinable]
"""

import asyncio
import errno
import sys

import distributed

HOST = "127.0.0.1"
LOOPBACK = {"host": HOST, "dashboard": False, "dashboard_address": f"{HOST}:0"}


def withhold_confinement():
    import pyseccomp

    rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    for name in ("landlock_create_ruleset", "setresuid", "unshare"):
        rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), name)
    rules.load()


async def serve(role, file, name=None, *_):
    if role == "scheduler":
        node = distributed.Scheduler(port=0, scheduler_file=file, **LOOPBACK)
    else:
        # Even with a host, a worker looks up its route by pointing a socket at port 80.
        distributed.worker.get_ip = lambda *_: HOST
        node = distributed.Worker(
            scheduler_file=file, name=name, nthreads=2, memory_limit=0, **LOOPBACK
        )
    async with node:
        await node.finished()


if __name__ == "__main__":
    if "--unconfinable" in sys.argv:
        withhold_confinement()
    asyncio.run(serve(*sys.argv[1:]))
