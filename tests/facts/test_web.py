"""How pinned pages are requested and decoded. The loopback server also stands for a proxy."""

import base64
import os
import time
from email.utils import formatdate

import pytest

from kit import brief, only, table


def pin_pages(repo, *urls, version="1.2.0", match="-"):
    rows = (f"PIN-0{number} ; it ; {version} ; {url} ; {match}" for number, url in enumerate(urls, 1))
    repo.put("SOURCES.md", table("ID ; SOURCE ; VERSION ; WHERE ; MATCH", *rows)).commit()
    return repo.check(only=["pin"])


@pytest.fixture
def headers(web):
    """The headers of each request that the server gets."""
    seen = []

    class Handler(web.RequestHandlerClass):
        def do_GET(self):
            seen.append(self.headers)
            super().do_GET()

    web.RequestHandlerClass = Handler
    return seen


def test_a_page_is_decoded_by_its_declared_charset(repo, web):
    text = "<p>最新版は1.2.0です"
    web.pages["/header"] = 200, text.encode("cp932"), {"Content-Type": "text/html; charset=Shift_JIS"}
    web.pages["/meta"] = f'<meta charset="euc-jp">{text}'.encode("euc-jp")
    web.pages["/bom"] = text.encode("utf-16")
    web.pages["/unknown"] = 200, text, {"Content-Type": "text/html; charset=nonsense"}
    urls = [web.url + path for path in web.pages]
    assert brief(pin_pages(repo, *urls)) == []
    assert brief(pin_pages(repo, *urls, match="`<p>最新版は([0-9.]+)`")) == []
    assert only(pin_pages(repo, urls[0], version="1.2")).actual == "1.2.0"


def test_a_request_says_what_it_accepts(repo, web, headers):
    web.pages["/"] = "1.2.0"
    pin_pages(repo, web.url)
    assert headers[0]["Accept"].startswith("text/html,")
    assert "*/*" in headers[0]["Accept"]


@pytest.mark.parametrize(
    ("variables", "is_proxied"),
    [
        ({"http_proxy": "http://{proxy}"}, True),
        ({"ALL_PROXY": "{proxy}"}, True),
        ({"https_proxy": "http://{proxy}"}, False),
        ({"HTTP_PROXY": "http://{proxy}", "NO_PROXY": "a.example, 127.0.0.1"}, False),
        ({"http_proxy": "http://{proxy}", "no_proxy": "{proxy}"}, False),
        ({"http_proxy": "http://{proxy}", "no_proxy": "127.0.0.0/8"}, False),
        ({"http_proxy": "http://{proxy}", "no_proxy": "127.0.0.1:1,10.0.0.0/8"}, True),
    ],
)
def test_the_proxy_variables(repo, web, monkeypatch, variables, is_proxied):
    web.otherwise = "1.2.0"
    for name, value in variables.items():
        monkeypatch.setenv(name, value.format(proxy=web.url.removeprefix("http://")))
    assert brief(pin_pages(repo, f"{web.url}/a")) == []
    assert web.requests == [f"{web.url}/a" if is_proxied else "/a"]


def test_a_proxy_s_password_is_sent_to_it_and_never_shown(repo, web, headers, monkeypatch):
    web.otherwise = "1.2.0"
    monkeypatch.setenv("http_proxy", web.url.replace("//", "//sam:p%40ss@"))
    assert brief(pin_pages(repo, web.url)) == []
    assert headers[0]["Proxy-Authorization"] == "Basic " + base64.b64encode(b"sam:p@ss").decode()
    monkeypatch.setenv("http_proxy", os.environ["http_proxy"].replace("http:", "socks5:"))
    assert "p%40ss" not in repr(only(pin_pages(repo, web.url), "pending"))


def test_a_short_pause_is_waited_out(repo, web):
    times = []

    class Handler(web.RequestHandlerClass):
        def do_GET(self):
            times.append(time.monotonic())
            web.pages["/"] = "1.2.0" if times[-1] - times[0] >= 1 else (429, "", {"Retry-After": "1"})
            super().do_GET()

    web.RequestHandlerClass = Handler
    assert (brief(pin_pages(repo, web.url)), len(times)) == ([], 2)


def test_a_pause_past_the_timeout_is_pending_at_once(repo, web):
    web.pages["/"] = 503, "", {"Retry-After": formatdate(time.time() + 3600, usegmt=True)}
    assert "Retry-After" in only(pin_pages(repo, web.url), "pending").message
    assert web.requests == ["/"]
