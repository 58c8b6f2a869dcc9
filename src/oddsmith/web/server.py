"""Running the server, and saying where it is."""

import secrets
import socket
from contextlib import closing

import segno
import uvicorn

from oddsmith.model.errors import BadInput
from oddsmith.table import record as records
from oddsmith.web import lan
from oddsmith.web.app import application
from oddsmith.web.jobs import Jobs

_LOOPBACK = "127.0.0.1"
_EVERY_ADDRESS = "0.0.0.0"


def run(port: int, is_open: bool) -> None:
    """Serve until Ctrl-C. If it `is_open` to the local network, only a secret link gets in."""
    listener = listen(_EVERY_ADDRESS if is_open else _LOOPBACK, port)
    port = listener.getsockname()[1]
    secret = secrets.token_urlsafe(16) if is_open else None
    if secret:
        _invite(port, secret)
    else:
        print(f"Oddsmith is at http://{_LOOPBACK}:{port}/")
    print(f"Games are saved in {records.folder()}. Ctrl-C stops the server.", flush=True)

    with closing(Jobs()) as jobs:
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


def listen(host: str, port: int) -> socket.socket:
    """Return a listening socket whose connections send small replies at once."""
    try:
        listener = socket.create_server((host, port))
    except OSError as error:
        raise BadInput(
            f"Port {port} cannot be used: {error.strerror}. Choose another with --port."
        ) from None
    # Connections inherit this. Without it, a reply's body waits until its headers are acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def _invite(port: int, secret: str) -> None:
    """Print every link, and a QR code of the one that phones are likeliest to reach."""

    def link(host: str) -> str:
        return f"http://{host}:{port}/{secret}/"

    addresses = lan.addresses()
    links = [f"{link(each.host)} ({each.interface})" for each in addresses]
    print("Oddsmith is at", "\nand at ".join([*links, link(_LOOPBACK)]))
    if addresses and not addresses[0].is_virtual:
        segno.make(link(addresses[0].host)).terminal(compact=True)
    else:
        print("There is no local network for phones. Join their Wi-Fi, and start the server again.")
    print("Anyone who has this link can read and change the games. It is new at each start.")
