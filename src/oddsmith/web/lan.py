"""Which of this machine's addresses a phone on the same network can reach.

It is judged from the interfaces alone, and nothing is sent. The route to the internet would
mislead, since a VPN takes that over.
"""

import re
import socket
from ipaddress import IPv4Address
from typing import NamedTuple

import psutil

# What VPNs, containers and virtual machines call their interfaces on Linux, macOS and Windows.
_VIRTUAL = re.compile(
    r"""
    ^(u?tun|tap|wg|ppp|ipsec|zt|feth|cscotun|gpd)
    | vpn | wireguard | tailscale | zerotier | nordlynx | mullvad | hamachi | warp
    | ^(br-[0-9a-f]{12}|veth(?!ernet)|virbr|lx[cd]br|incusbr|cni|cali|flannel|vboxnet|vnic)
    | docker | podman | vmnet | virtualbox | wsl | default\ switch
    """,
    re.IGNORECASE | re.VERBOSE,
)
_WIRELESS = re.compile(r"wl|wi-?fi|wireless", re.IGNORECASE)


class Address(NamedTuple):
    """An IPv4 address. It `is_virtual` if it leads into a tunnel, or only within this machine."""

    host: str
    interface: str
    is_virtual: bool


def addresses() -> list[Address]:
    """Return the addresses of the interfaces that are up, the likeliest for a phone first."""
    states = psutil.net_if_stats()
    found = []
    for name, entries in psutil.net_if_addrs().items():
        state = states.get(name.partition(":")[0])  # an alias, such as eth0:1, has none of its own
        if state and not state.isup:
            continue
        is_tunnel = state is not None and "pointopoint" in state.flags
        for entry in entries:
            if entry.family == socket.AF_INET and _is_usable(IPv4Address(entry.address)):
                is_alone = entry.netmask == "255.255.255.255"
                is_virtual = is_tunnel or is_alone or bool(_VIRTUAL.search(name))
                found.append(Address(entry.address, name, is_virtual))
    return sorted(found, key=_doubts)


def _is_usable(address: IPv4Address) -> bool:
    return not (address.is_loopback or address.is_link_local)


def _doubts(address: Address) -> tuple[bool, ...]:
    """Return the reasons to think that phones cannot reach an address, the strongest first."""
    return (
        address.is_virtual,
        not _WIRELESS.match(address.interface),
        address.host.endswith(".1"),  # a router's number, so a network of this machine's making
        not IPv4Address(address.host).is_private,
        not address.host.startswith("192.168."),  # as most homes' do
        address.host.startswith("172."),  # as most containers' do
    )
