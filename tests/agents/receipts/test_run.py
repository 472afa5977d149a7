import hashlib
import os
import shlex
import shutil
import signal
import subprocess
import sys

import pytest

from kit import ROOT, TOKEN, blocks
from receipting import FOLDER, listed, payloads, python, run, standings, writes
from tallymark.agents.receipts.readback import has_token

posix = pytest.mark.skipif(sys.platform == "win32", reason="it needs signals, modes or symlinks")
SECRET = "hunter2" + "-q7Lm"


def test_the_output_passes_through_and_only_its_digest_is_kept(keyed):
    code = "import sys; sys.stdout.write(sys.stdin.read().upper()); sys.stderr.write('oo' + 'ps')"
    done = keyed.cli("receipt", "run", "--authorized-by", "Ada", *python(code), input="private", cwd=keyed.path / "src")
    (one,) = listed(keyed)
    assert (done.returncode, done.stderr) == (0, "oops\n")
    assert done.stdout == f"PRIVATE\nstored as: {shlex.join(one['command'])}\nreceipt:{one['id']}\n"
    assert [one["stdout"], one["stderr"]] == [hashlib.sha256(text).hexdigest() for text in (b"PRIVATE", b"oops")]
    assert (one["folder"], one["authorized_by"], one["commit"]) == ("src", "Ada", keyed.git("rev-parse", "HEAD"))
    assert "PRIVATE" not in payloads(keyed)
    assert "authorized by  Ada" in keyed.call("receipt", "show", one["id"][:12]).out


@pytest.mark.parametrize(
    ("args", "why"),
    [
        (python("exit(2)"), "the command exited 2"),
        (["--", "no-such-program"], "could not be started"),
        (["--changes", "src/a.py", *writes("src/a.py", "x = 1\n")], "src/a.py did not change"),
        (["--changes", "src", *python("import os; os.utime('src/a.py', (1, 1))")], "src did not change"),
        (["--changes", ".", "--", "git", "commit", "--allow-empty", "-qm", "x"], ". did not change"),
        (["--changes", "out", "--changes", "typo", *writes("out", "x")], "typo still does not exist"),
        (["--read-back", "echo 9000", "--expect", "900", "--", "true"], "it printed: 9000"),
        (["--read-back", "echo ok; exit 3", "--expect", "ok", "--", "true"], "exited 3"),
        (["--read-back", "echo ok >&2", "--expect", "ok", "--", "true"], "which is not searched"),
        (["--read-back", "echo ok; sleep 9", "--expect", "ok", "--timeout", "0.2", "--", "true"], "timed out"),
        (["--read-back", "yes", "--expect", "y", "--", "true"], "more than the limit"),
        (["--read-back", "echo a", "--expect", "b", "--read-back", "echo b", "--expect", "a", "--", "true"], "lacks"),
        (["--read-back", "echo a", "--expect", "a", "--expect", "b", "--", "true"], "lacks `b`"),
        (["--changes", "o", "--read-back", "echo x | tee o", "--expect", "x", "--", "true"], "o still does not"),
    ],
)
def test_a_run_without_its_effect_is_red_and_still_has_a_receipt(keyed, args, why):
    said = keyed.call("receipt", "run", *args, exit=1)
    assert why in said.err
    assert (said.out.splitlines()[-1], standings(keyed)) == (f"receipt:{listed(keyed)[0]['id']}", ["failed"])


@pytest.mark.parametrize(
    ("args", "why"),
    [
        (["--expect", "a"], "0 of --read-back"),
        (["--read-back", "true"], "0 of --expect"),
        (["--read-back", "true", "--expect", " "], "is empty"),
        (["--undoable"], "nothing to copy"),
        (["--changes", ""], "empty path"),
        (["--authorized-by", ""], "is empty"),
        (["--authorized-by", "é" * 30_000], "longer than the limit"),
        (["--timeout", "-1"], "timeout"),
        (["true", "--changes", "out"], "would go to the command"),
    ],
)
def test_what_is_refused_is_not_run(keyed, args, why):
    before = keyed.files()
    assert why in keyed.call("receipt", "run", *args, *writes("out", "x"), exit=1).err
    assert keyed.files() == before


@pytest.mark.parametrize(
    ("spoil", "why"),
    [
        (lambda repo: shutil.rmtree(repo.path.parent / "config"), "there is no key"),
        (lambda repo: repo.put(".tallymark/signers", ""), "is not trusted here"),
        (lambda repo: repo.edit(".tallymark/signers", " ssh-", " valid-before=20200101 ssh-"), "sign today"),
        (lambda repo: repo.put(FOLDER, ""), "no receipt can be written"),
        (lambda repo: repo.put("tallymark.yaml", "disclosure: {patterns: ['(']}"), "tallymark.yaml"),
    ],
)
def test_nothing_runs_that_could_have_no_receipt(keyed, spoil, why):
    spoil(keyed)
    assert why in keyed.call("receipt", "run", *writes("out", "x"), exit=1).err
    assert not (keyed.path / "out").exists()


@pytest.mark.parametrize(
    ("output", "text", "found"),
    [
        *((output, "1.2", True) for output in ("1.2", "is 1.2.", '{"v":"1.2"}', "v=1.2,x", "\x1b[1m1.2\x1b[0m")),
        *((output, "1.2", False) for output in ("1.2.3", "11.2", "0.1.2", "1.2-rc1", "1.2+b", "-1.2", "1x2", "1.20")),
        *((output, "900", False) for output in ("900,000", "1,900", "900.5", ".900", "900s", "900_0")),
        *((output, "ready", False) for output in ("not-ready", "unready", "Ready", "readyé")),
        ("80,443", "80,443", True),
        ("ttl=9000 ttl=900\r\n", "ttl=900", True),
        ("a[ok]b", "[ok]", True),
    ],
)
def test_whole_tokens(output, text, found):
    assert has_token(output, text) is found


@posix
def test_a_mode_and_the_target_of_a_symlink_are_changes(keyed):
    (keyed.path / "current").symlink_to("src/a.py")
    run(keyed, "--changes", "src/a.py", "--", "chmod", "+x", "src/a.py")
    run(keyed, "--changes", "current", *writes("current", "new"))
    run(keyed, "--changes", "current", "--", "ln", "-sf", "src/b.py", "current")
    run(keyed, "--changes", "current", "--", "true", exit=1)
    assert standings(keyed) == ["held", "held", "held", "failed"]


@pytest.mark.parametrize(
    "line",
    [
        ["deploy", TOKEN],
        ["deploy", "--password", f"{SECRET} and more"],
        ["deploy", f"--api-key={SECRET}"],
        ["env", f"DB_PASSWORD=two {SECRET}", "deploy"],
        ["curl", "-H", f"Authorization: Bearer {SECRET}"],
        ["curl", "-H", f"X-Api-Key: {SECRET}"],
        ["curl", "-u", f"ada:{SECRET}"],
        ["curl", "-d", f'{{"password": "{SECRET}"}}'],
        ["curl", f"https://a.example/?access_token={SECRET}&x=1"],
        ["psql", f"postgres://ada:{SECRET}@localhost/db"],
        ["mysql", "-uroot", f"-p{SECRET}"],
        ["docker", "login", "-u", "ada", "-p", SECRET],
        ["sshpass", "-p", SECRET, "ssh", "host"],
        ["sh", "-c", f"PGPASSWORD='{SECRET}' psql && deploy --client-secret {SECRET}x"],
        ["deploy", "from-the-environment"],
        ["curl", "-H", f"Authorization: ApiKey {SECRET}"],
        ["curl", "-fsSu", f"ada:{SECRET}"],
        ["psql", f"postgres://ada:ab/{SECRET}@localhost/db"],
        ["aws", "configure", "set", "aws_secret_access_key", SECRET],
        ["openssl", "rsa", "-passin", f"pass:{SECRET}"],
        ["sh", "-c", f"deploy --password ab\\ {SECRET}"],
        ["sh", "-c", f"echo {SECRET} | docker login --password-stdin"],
    ],
)
def test_a_credential_in_a_command_line_is_masked(keyed, line, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", "from-the-environment")
    probe = "--read-back", f": {subprocess.list2cmdline(line)}", "--expect", TOKEN
    said = keyed.call("receipt", "run", "--keep-arguments", *probe, "--", "true", *line, exit=1)
    assert listed(keyed)[0]["command"][1] == line[0]
    assert not any(one in payloads(keyed) + said.err for one in (SECRET, TOKEN[4:], "from-the-environment"))


def test_what_is_no_credential_is_kept(keyed):
    line = [
        "true",
        "mkdir",
        "-p",
        "a/b",
        "--token-file",
        "t",
        "--no-password",
        "db",
        "--user",
        "1000:1000",
        "--author=ada",
    ]
    line += ["-c", 'deploy --token "$TOKEN" --bypass=cache', "https://a.example:8443/@ada", "--key", "name"]
    run(keyed, "--keep-arguments", "--", *line)
    assert listed(keyed)[0]["command"] == line


@posix
def test_an_interrupted_run_has_a_receipt_and_can_be_undone(keyed):
    args = "--changes", "out", "--undoable", "--", "sh", "-c", "echo half > out; echo started; exec sleep 60"
    argv = [sys.executable, ROOT / "check_agents.py", "receipt", "run", *args]
    with subprocess.Popen(argv, cwd=keyed.path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "started\n"
        process.send_signal(signal.SIGTERM)
        out, err = process.communicate(timeout=30)
    assert (process.returncode, "was interrupted" in err) == (1, True)
    keyed.call("receipt", "undo", out.splitlines()[-1])
    assert not (keyed.path / "out").exists()


@posix
def test_a_daemon_that_holds_the_pipe_is_left_running(keyed):
    done = keyed.cli("receipt", "run", "--", "sh", "-c", "sleep 60 & echo $!", timeout=30)
    os.kill(int(done.stdout.split()[0]), signal.SIGKILL)
    assert done.returncode == 0


def test_the_manuals_example(repo):
    repo.push()
    said = [repo.call(*shlex.split(line)[1:]).out for line in blocks("receipts.md", "sh")[0].splitlines()]
    repo.add(blocks("receipts.md", "markdown")[0].replace("receipt:4be1c09a77d2", said[1].splitlines()[-1]))
    assert (repo.published().exit, repo.read("cache.conf")) == (0, "ttl=900\n")


def test_the_runs_own_log_is_no_change(keyed):
    argv = [sys.executable, ROOT / "check_agents.py", "receipt", "run", "--changes", ".", *python("print(1)")]
    with (keyed.path / "run.log").open("w") as log:
        done = subprocess.run(argv, cwd=keyed.path, stdout=log, stderr=subprocess.PIPE, text=True, check=False)
    assert (done.returncode, "would count as the change" in done.stderr, listed(keyed)) == (1, True, [])
