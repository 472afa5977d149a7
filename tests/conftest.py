import os
import shutil
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from kit import LEDGER, Clone, Forge
from layouts import LAYOUTS
from receipting import Harness

# Without bytecode, each child process would compile tallymark again, which takes longer than most tests.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@pytest.fixture
def forge(tmp_path, monkeypatch):
    """A stand-in for GitHub, with a git configuration and a cache that are the test's own. It trusts all clones."""
    for name in list(os.environ):
        if (
            name.startswith(("GIT_", "GITHUB_", "TALLYMARK_", "CLAUDE_"))
            or name.lower().endswith("_proxy")
            or name == "NO_COLOR"
        ):
            monkeypatch.delenv(name)
    settings = tmp_path / "gitconfig"
    settings.write_text(
        "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"
        "[uploadpack]\nallowFilter = true\n[tallymark]\ntrust = true\n"
        f'[url "{(tmp_path / "forge").as_uri()}/"]\ninsteadOf = https://github.com/\ninsteadOf = https://git.example/\n',
        "utf-8",
    )
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(settings))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    return Forge(tmp_path)


@pytest.fixture
def repo(forge):
    """The repository org/log, with a ledger of F1 and F2 and two source files, none of it committed yet."""
    return forge.create("log").put("LEDGER.md", LEDGER).put("src/a.py", "x = 1\n").put("src/b.py", "x = 2\ny = 3\n")


@pytest.fixture
def blank(forge):
    """The repository org/log, with no file."""
    return forge.create("log")


@pytest.fixture(params=LAYOUTS)
def layout(request):
    return LAYOUTS[request.param]


@pytest.fixture
def counted(repo):
    """`repo` with frozen words, a count of its entries and a marker for that, pushed."""
    repo.claim("2", "grep -c '^### F' LEDGER.md").put("README.md", "It has two<!--=DRV-01--> findings.\n")
    repo.put("tallymark.yaml", "append-only: text\n").push()
    return repo


@pytest.fixture
def web():
    """A loopback server. `pages[path]` is a body, or `(status, body, headers)`, or a list of those to serve in turn."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            page = server.pages.get(self.path, server.otherwise)
            page = page.pop(0) if isinstance(page, list) else page
            status, body, *headers = page if isinstance(page, tuple) else (200, page)
            server.waiting.append(self)
            server.crowds.append(len(server.waiting))
            time.sleep(server.delay)
            server.waiting.remove(self)
            body = body if isinstance(body, bytes) else body.replace("{path}", self.path).encode()
            self.send_response(status)
            for header in {"Content-Type": "text/html", "Content-Length": len(body), **dict(*headers)}.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.handle_error = lambda *_: None
    server.pages, server.otherwise, server.requests, server.delay = {}, (404, "gone"), [], 0
    server.waiting, server.crowds = [], []
    server.url = f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture(scope="session")
def bubblewrap():
    if not shutil.which("bwrap"):
        pytest.skip("bubblewrap is not installed")
    argv = ["bwrap", "--unshare-all", "--unshare-user", "--ro-bind", "/", "/", "--proc", "/proc", "true"]
    if (done := subprocess.run(argv, capture_output=True, encoding="utf-8")).returncode:
        pytest.skip(f"bubblewrap does not work here: {done.stderr}")


@pytest.fixture
def started(repo, tmp_path, tmp_path_factory):
    """`repo` after `init`, pushed. The tests share one unpacked bundle, since compiling it takes a second."""
    shared = tmp_path_factory.getbasetemp() / "bundles"
    shared.mkdir(exist_ok=True)
    (tmp_path / "cache/tallymark").mkdir(parents=True)
    (tmp_path / "cache/tallymark/bundles").symlink_to(shared)
    repo.do("init")
    repo.push()
    return repo


@pytest.fixture
def keyed(repo):
    """`repo` with a trusted key, pushed."""
    repo.call("receipt", "keygen")
    repo.push()
    return repo


@pytest.fixture
def harness(keyed):
    return Harness(keyed)


@pytest.fixture
def desk(forge, tmp_path):
    """A folder that is in no repository."""
    (tmp_path / "desk").mkdir()
    return Clone(tmp_path / "desk")


@pytest.fixture
def audit(desk):
    """The report on a conversation."""

    def report(talk, *args, format="claude"):
        return desk.put("talk.jsonl", talk.text(format)).json("audit", "talk.jsonl", *args, exit=None)

    return report
