"""Which proxy the environment names for a host."""

import ipaddress
from functools import lru_cache


@lru_cache(maxsize=64)
def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def proxy_for(scheme: str, host: str, port: int | None) -> str | None:
    """Its URL. `scheme` names the variable, as `https` does HTTPS_PROXY. Loopback never has one."""
    from urllib.request import getproxies, proxy_bypass  # slow to import

    if is_loopback(host) or proxy_bypass(f"{host}:{port}" if port else host):
        return None
    address = getproxies().get(scheme)
    return f"http://{address}" if address and "://" not in address else address
