"""These addresses are only classified as text. Nothing resolves them or connects to them."""

import pytest

from tallymark.util.url_scope import UrlScope, classify_url, has_parent_segment

ADDRESSES = {
    UrlScope.PUBLIC: "https://github.com/a/b.git git@github.com:a/b ssh://git@Host.example:22/a http://a.example.?q=:@",
    UrlScope.PRIVATE: "https://10.1.2.3/a http://192.168.0.1:80 https://[fd00::1]/a https://[::ffff:10.0.0.1]/a "
    "https://100.64.0.1/a https://169.254.1.1/a https://wiki/a build:a/b https://git.internal/a git@nas.local:a",
    UrlScope.LOCAL: r"/srv/a ../a a . file:///a C:\a c:/a ./a:b https://localhost/a https://LOCALHOST./a "
    "http://a.localhost https://127.0.0.2/a https://[::1]:1/a https://0.0.0.0/a https://github.com@127.0.0.1/a "
    "git@127.0.0.1:a",
    None: r"https://127.1/a https://0x7f000001/a https://2130706433/a https://0177.0.0.1/a https://%31.example/a "
    r"https://a.example\@localhost/ https://a.example:1@b@localhost/ https://ｌocalhost/a ext::sh ssh://-oX/a "
    "a.example:x@localhost:y",
}


@pytest.mark.parametrize(
    ("address", "reach"), [(one, reach) for reach, all in ADDRESSES.items() for one in all.split()]
)
def test_how_near_an_address_is(address, reach):
    assert classify_url(address) == reach


def test_an_address_that_climbs():
    assert all(map(has_parent_segment, ["https://a.example/../b", "https://a.example/%2e%2E/b", "git@a.example:../b"]))
    assert not has_parent_segment("https://a.example/a..b/c")
