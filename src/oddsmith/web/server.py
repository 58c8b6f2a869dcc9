"""Running the server, and saying where it is."""

import ipaddress
import secrets
import socket
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import segno
import uvicorn

from oddsmith.model.errors import BadInput
from oddsmith.table import record as records
from oddsmith.web.app import application
from oddsmith.web.jobs import Jobs

_LOOPBACK = "127.0.0.1"


def run(port: int, is_open: bool) -> None:
    """Serve until Ctrl-C. If it `is_open` to the local network, only a secret link gets in."""
    try:
        listener = socket.create_server(("" if is_open else _LOOPBACK, port))
    except OSError as error:
        raise BadInput(
            f"Port {port} cannot be used: {error.strerror}. Choose another with --port."
        ) from None
    secret = secrets.token_urlsafe(16) if is_open else None
    hosts = _local_addresses() if is_open else []
    path = f":{listener.getsockname()[1]}/" + f"{secret}/" * is_open
    first, *others = (f"http://{host}{path}" for host in [*hosts, _LOOPBACK])
    print(f"Oddsmith is at {first}", *(f"and at {link}" for link in others), sep="\n")
    if is_open:
        segno.make(first).terminal(compact=True)
        print("Anyone who has this link can read and change the games. It is new at each start.")
    print(f"Games are saved in {records.folder()}. Ctrl-C stops the server.", flush=True)

    with TemporaryDirectory(prefix="oddsmith-") as pages, closing(Jobs(Path(pages))) as jobs:
        config = uvicorn.Config(
            application(jobs, secret),
            log_level="warning",  # a log of requests would hold the secret
            lifespan="off",
            ws="none",
            proxy_headers=False,
            limit_concurrency=200,
            timeout_graceful_shutdown=2,
        )
        uvicorn.Server(config).run([listener])


def _local_addresses() -> list[str]:
    """Return this machine's IPv4 addresses, with those that home networks use first."""
    found = [
        ipaddress.ip_address(each.address)
        for addresses in psutil.net_if_addrs().values()
        for each in addresses
        if each.family == socket.AF_INET
    ]
    usable = [str(each) for each in found if not (each.is_loopback or each.is_link_local)]
    return sorted(
        usable, key=lambda address: (not address.startswith("192.168."), address.startswith("172."))
    )
