"""Opens the socket for a server, so that a taken port is an error in plain words."""

import socket

from sayback import SaybackError


def listen(host: str, port: int) -> socket.socket:
    """`::` means every address, of IPv4 too, and works on a machine that has no IPv6."""
    if host == "::" and not socket.has_dualstack_ipv6():
        host = "0.0.0.0"
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        bound = socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise SaybackError(
            f"Cannot listen on {host}, port {port}: {cause}. Try another --port or --host."
        ) from None
    # Unless the socket names its protocol, asyncio leaves Nagle's algorithm on, and answers take 40 ms.
    return socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP, bound.detach())
