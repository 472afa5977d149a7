"""Choose the proxy for a request, from `http_proxy`, `https_proxy`, `all_proxy` and `no_proxy` in either case."""

from contextlib import suppress
from ipaddress import ip_address, ip_network
from urllib.parse import unquote
from urllib.request import getproxies, proxy_bypass

import urllib3
from urllib3.util import Url, parse_url

from tallymark.model.errors import CheckError

_DEFAULT_PORTS = {"http": 80, "https": 443}


def create_pool_manager(address: Url) -> urllib3.PoolManager:
    """Return what makes a request to the address, directly or through its proxy."""
    proxies = getproxies()
    proxy = proxies.get(address.scheme or "") or proxies.get("all")
    if not proxy or _is_exempt(address, proxies.get("no", "")):
        return urllib3.PoolManager()
    try:
        proxy_address = parse_url(proxy if "://" in proxy else f"http://{proxy}")
        login = unquote(proxy_address.auth) if proxy_address.auth else None
        headers = urllib3.make_headers(proxy_basic_auth=login, proxy_basic_auth_encoding="utf-8")
        return urllib3.ProxyManager(proxy_address._replace(auth=None).url, proxy_headers=headers)
    except ValueError:  # Its text is left out, since it may have a password.
        message = "the proxy that the environment names is no http or https address"
        hint = f"set {address.scheme}_proxy to one, or list {address.host} in no_proxy"
        raise CheckError(message, hint, status="pending") from None


def _is_exempt(address: Url, no_proxy: str) -> bool:
    """Tell whether `no_proxy` has the host, a domain above it, its host and port, a network that it is in, or `*`."""
    host = address.host or ""
    if proxy_bypass(f"{host}:{address.port or _DEFAULT_PORTS.get(address.scheme or '')}"):
        return True
    for item in no_proxy.replace(",", " ").split():
        with suppress(ValueError):
            if item == "*" or ip_address(host.strip("[]")) in ip_network(item.strip("[]"), strict=False):
                return True
    return False
