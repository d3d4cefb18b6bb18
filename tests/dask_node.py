"""A Dask scheduler or, given a scheduler's address, a worker, that never leaves the loopback interface."""

import asyncio
import sys

import distributed

LOOPBACK = "127.0.0.1"


def own_address(*args, **kwargs):
    """Dask finds its own address by connecting a socket to a public one, even when it is given a host."""
    return LOOPBACK


def refuse_other_hosts(event, arguments):
    if event in ("socket.connect", "socket.bind", "socket.sendto") and arguments[1][0] != LOOPBACK:
        raise RuntimeError(f"{event} to {arguments[1]} would leave the loopback interface")


async def run(*scheduler):
    # Its status pages listen on every interface unless given an address, dashboard or not.
    settings = {"host": LOOPBACK, "port": 0, "dashboard": False, "dashboard_address": f"{LOOPBACK}:0"}
    node = (
        distributed.Worker(*scheduler, nthreads=1, **settings)
        if scheduler
        else distributed.Scheduler(**settings)
    )
    async with node:
        print(node.address, flush=True)
        await node.finished()


if __name__ == "__main__":
    distributed.utils._get_ip = own_address
    sys.addaudithook(refuse_other_hosts)
    asyncio.run(run(*sys.argv[1:]))
