"""`python -m ebbtide_operator.kube`: the operator, as the Helm chart runs it."""

import argparse
import asyncio
import contextlib
import logging
import signal
import sys
from collections.abc import AsyncIterator

from aiohttp import web
from kubernetes.aio.config import ConfigException
from prometheus_client import REGISTRY
from prometheus_client.aiohttp import make_aiohttp_handler

from ebbtide_operator.kube.client import ApiError, Client
from ebbtide_operator.kube.credentials import load_key
from ebbtide_operator.kube.driving import Services
from ebbtide_operator.kube.leading import Lease, LeaseLost
from ebbtide_operator.kube.metrics import Metrics
from ebbtide_operator.kube.nodes import Nodes
from ebbtide_operator.kube.watching import watch


@contextlib.asynccontextmanager
async def serve_http(port: int) -> AsyncIterator[None]:
    """On the operator's own event loop, so that /healthz stops answering if that is stuck."""

    async def health(_: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    application = web.Application()
    application.add_routes([web.get("/healthz", health), web.get("/metrics", make_aiohttp_handler())])
    runner = web.AppRunner(application, access_log=None)
    await runner.setup()
    try:
        await web.TCPSite(runner, port=port).start()
        yield
    finally:
        await runner.cleanup()


async def operate(namespace: str, identity: str, port: int) -> None:
    # As pid 1 we have no default action for SIGTERM. kopf installs its own once we lead.
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, signal.raise_signal, signal.SIGINT)
    client = Client.in_cluster()
    async with client.connection:
        services = Services(client, Nodes(client), Metrics(REGISTRY), await load_key(client, namespace))
        async with serve_http(port):
            await Lease(client, namespace, identity).hold_during(lambda: watch(services, identity))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m ebbtide_operator.kube", description="Runs HPCJobs.")
    parser.add_argument("--namespace", required=True, help="where the operator keeps its Lease and its key")
    parser.add_argument("--identity", required=True, help="its name as holder of the Lease")
    parser.add_argument("--port", type=int, default=8080, help="of /metrics and /healthz")
    parser.add_argument("--log-level", default="INFO", choices=["DEBUG", "INFO", "WARNING", "ERROR"])
    options = parser.parse_args()
    logging.basicConfig(level=options.log_level, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    logging.getLogger("kopf").setLevel(logging.WARNING)  # it would log every event of every object
    problem = None  # before Python 3.11.4, an exit from within `except*` ends in a traceback
    try:
        asyncio.run(operate(options.namespace, options.identity, options.port))
    except* KeyboardInterrupt:
        pass
    except* ConfigException as errors:
        problem = f"error: the operator runs in a pod; install the Helm chart ({errors.exceptions[0]})"
    except* (ApiError, LeaseLost) as errors:
        problem = f"error: {errors.exceptions[0]}"
    sys.exit(problem)


if __name__ == "__main__":
    main()
