import socket
from types import SimpleNamespace

import psutil
import pytest
import segno

from oddsmith.web import lan, server


@pytest.fixture
def interfaces(monkeypatch):
    """Stand in for this machine's interfaces. Each is `name=address`, and then any oddities."""

    def install(text):
        addresses, states = {}, {}
        for interface in ["lo=127.0.0.1", *text.split(", ")]:
            name, _, rest = interface.partition("=")
            host, *oddities = rest.split()
            mask = "255.255.255.255" if "alone" in oddities else "255.255.255.0"
            addresses[name] = [
                SimpleNamespace(family=socket.AF_INET6, address="fe80::1", netmask=None),
                SimpleNamespace(family=socket.AF_INET, address=host, netmask=mask),
            ]
            if ":" not in name:
                states[name] = SimpleNamespace(
                    isup="down" not in oddities, flags=",".join(oddities)
                )
        monkeypatch.setattr(psutil, "net_if_addrs", lambda: addresses)
        monkeypatch.setattr(psutil, "net_if_stats", lambda: states)

    return install


@pytest.mark.parametrize(
    ("others", "wanted"),
    [
        ("docker0=172.17.0.1, virbr0=192.168.122.1", "enp3s0=10.0.0.7"),
        ("br-0123456789ab=192.168.16.1, tun0=10.8.0.6", "eth0=172.20.10.2"),
        ("office=192.168.9.4 pointopoint, home=192.168.7.2 alone", "eth0:1=10.0.0.7"),
        ("wlan0=192.168.1.9 down, eth1=169.254.3.4", "br0=10.0.0.7"),
        ("utun4=192.168.200.3, bridge100=192.168.64.1", "en0=10.0.1.5"),
        ("vEthernet (WSL)=192.168.80.1, Ethernet 2=192.168.56.1", "Ethernet=10.0.0.7"),
        ("Ethernet 3=192.168.30.8, Tailscale=100.64.0.9", "Wi-Fi=172.20.10.2"),
        ("vEthernet (Default Switch)=192.168.9.1", "vEthernet (External)=10.0.0.7"),
        ("ProtonVPN=192.168.2.2, VMware Network Adapter VMnet8=192.168.5.1", "WLAN=10.0.0.7"),
    ],
)
def test_the_real_network_comes_first(interfaces, others, wanted):
    interfaces(f"{others}, {wanted}")
    name, host = wanted.split("=")
    assert lan.addresses()[0] == (host, name, False)


def test_the_code_holds_the_first_link_and_the_others_are_named(interfaces, capsys):
    interfaces("tun0=192.168.9.4, wlan0=10.0.0.7")
    segno.make("http://10.0.0.7:80/secret/").terminal(compact=True)
    code = capsys.readouterr().out
    server._invite(80, "secret")
    assert capsys.readouterr().out.startswith(
        "Oddsmith is at http://10.0.0.7:80/secret/ (wlan0)\n"
        "and at http://192.168.9.4:80/secret/ (tun0)\n"
        f"and at http://127.0.0.1:80/secret/\n{code}"
    )


@pytest.mark.parametrize("found", ["docker0=172.17.0.1, wg0=10.8.0.2", "wlan0=10.0.0.7 down"])
def test_no_code_is_shown_that_no_phone_could_use(interfaces, capsys, found):
    interfaces(found)
    server._invite(80, "secret")
    printed = capsys.readouterr().out
    assert "no local network" in printed
    assert "█" not in printed
