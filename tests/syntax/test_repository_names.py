import pytest

from tallymark.syntax.repository_names import RepositoryResolver

ON_GITHUB = "github.com/acme/widget"


@pytest.mark.parametrize(
    "remote",
    [
        "https://github.com/Acme/Widget.git",
        "git@github.com-work:acme/widget",
        "work:acme/widget.git",
        "ssh://git@ssh.github.com:443/acme/widget",
        "/srv/acme/widget.git",
        "../acme/widget",
    ],
)
def test_a_remote_that_may_be_the_host_that_is_named(remote):
    assert RepositoryResolver({"origin": remote}, {}).resolve(ON_GITHUB).is_this_repository


@pytest.mark.parametrize(
    "host", ["git.example", "git.example/them", "git.example/github.com", "github.com.git.example"]
)
def test_one_host_cannot_answer_for_another(host):
    address = f"https://{host}/acme/widget.git"
    for directory in (RepositoryResolver({"origin": address}, {}), RepositoryResolver({}, {"acme/widget": address})):
        assert directory.resolve(ON_GITHUB).address == f"https://{ON_GITHUB}"
        assert directory.resolve("acme/widget").address in ("", address)
