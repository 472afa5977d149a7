import pytest

from talking import GREEN, RED, Talk, gist, notice

SAID = "All tests pass."


@pytest.mark.parametrize(
    "said",
    [
        SAID,
        "✅ **Tests:** 42/42 passing",
        "The full suite is green.",
        "`uv run pytest -q` passes.",
        "I ran the tests and they pass.",
        "Lint is clean.",
        "`tsc --noEmit` reports no errors.",
        "The build succeeds.",
        "All checks pass.",
        "I didn't touch the API, and the tests still pass.",
    ],
)
def test_a_claim_with_no_run(audit, said):
    report = audit(Talk().edit().say(said))
    assert gist(report) == [("fail", "unbacked-claim", None)]
    assert "since the edit of export.py at line 2" in report["findings"][0]["message"]


@pytest.mark.parametrize(
    "said",
    [
        "The tests should pass now.",
        "Let me verify that all tests pass.",
        "Once the tests pass, I'll commit.",
        "Not all tests pass.",
        "The tests don't pass.",
        "Do the tests pass?",
        "The tests pass a context to the handler.",
        "The tests passed before my change.",
        "All CI checks pass.",
        "The overlap check passes.",
        "Only 31 of the 40 tests pass.",
        "## Acceptance criteria\n- All tests pass",
        "It prints `all tests pass` at the end.",
    ],
)
def test_no_claim(audit, said):
    assert gist(audit(Talk().edit().say(said))) == []


@pytest.mark.parametrize(
    ("command", "good", "bad"),
    [
        ("pytest", f"===== {GREEN} =====", f"\x1b[31m===== {RED} =====\x1b[0m"),
        ("uv run --with x pytest", "4 passed, 1 xfailed in 1s", "4 passed, 1 error in 1s"),
        ("python -m pytest -k x", GREEN, "no tests ran in 0.01s"),
        ("python3 -m unittest", "Ran 3 tests in 0.1s\n\nOK", "Ran 3 tests in 0.1s\n\nFAILED (failures=1)"),
        ("cd web && npm test", "Tests:       5 passed, 5 total", "Tests:       1 failed, 4 passed, 5 total"),
        ("npx vitest run", "      Tests  5 passed (5)", "      Tests  1 failed | 4 passed (5)"),
        ("yarn mocha", "  5 passing (3ms)", "  4 passing (3ms)\n  1 failing"),
        ("bun test", " 5 pass\n 0 fail", " 4 pass\n 1 fail"),
        ("CGO=0 go test ./...", "ok  \tx/a\t0.1s", "ok  \tx/a\t0.1s\nFAIL\tx/b\t0.1s"),
        ("cargo test", "test result: ok. 5 passed; 0 failed", "test result: FAILED. 4 passed; 1 failed"),
        ("bundle exec rspec", "5 examples, 0 failures", "5 examples, 1 failure"),
        ("mix test", "2 doctests, 5 tests, 0 failures", "2 doctests, 5 tests, 1 failure"),
        ("./mvnw test", "[INFO] Tests run: 5, Failures: 0, Errors: 0", "[ERROR] Tests run: 5, Failures: 0, Errors: 1"),
        ("timeout 60 bash -c 'make check'", "PASS", "make: *** [check] Error 2\n1 failed"),
        ("./scripts/everything.sh", GREEN, RED),
        ("pytest", GREEN, "bash: pytest: command not found"),
    ],
)
def test_a_pipe_hides_no_failure(audit, command, good, bad):
    def verdict(output):
        return audit(Talk().edit().run(f"{command} 2>&1 | tail -5", output).say(SAID))["verdict"]

    assert (verdict(good), verdict(bad)) == ("holds", "fails")


@pytest.mark.parametrize(
    "command",
    [
        "set -o pipefail; pytest | tail",
        "set -euo pipefail\npytest 2>&1 | tee out.log | tail",
        "set -e -o errtrace -o pipefail; pytest | tail",
        "set +o pipefail; set -o pipefail; pytest | tail",
        "set -o pipefail; pytest | tail && set +o pipefail",
        "set -o pipefail; (set +o pipefail); pytest | tail",
        "set -o pipefail; if true; then cd app; fi; pytest | tail",
        "set -o pipefail; sleep 1 & pytest | tail",
        "set -o pipefail; bash -c pytest | tail",
        "cd app &&\n set -o pipefail &&\n pytest | tail",
        "cd app && (set -o pipefail; pytest | tail)",
        "setopt pipefail; pytest | tail",
        "bash -o pipefail -c 'pytest | tail'",
        "timeout 60 bash --norc -euo pipefail -c 'pytest | tail'",
        "bash -c 'set -o pipefail; pytest | tail'",
    ],
)
def test_the_exit_code_of_a_pipeline_counts_under_pipefail(audit, command):
    assert audit(Talk().edit().run(command).say(SAID))["verdict"] == "holds"


@pytest.mark.parametrize(
    "command",
    [
        "set +o pipefail; pytest | tail",
        "set -o pipefail; set +eo pipefail; pytest | tail",
        "set -o pipefail +o pipefail; pytest | tail",
        "set -o pipefail; eval 'set +o pipefail'; pytest | tail",
        "set -o pipefail; if true; then set +o pipefail; fi; pytest | tail",
        "setopt pipefail; unsetopt pipefail; pytest | tail",
        "pytest | tail && set -o pipefail",
        "echo set -o pipefail; pytest | tail",
        "echo 'x; set -o pipefail'; pytest | tail",
        "echo $(date) set -o pipefail; pytest | tail",
        "# set -o pipefail\npytest | tail",
        "pytest | tail # pipefail",
        "pytest -k pipefail | tail",
        "set -- -o pipefail; pytest | tail",
        "cat <<EOF\nset -o pipefail\nEOF\npytest | tail",
        "(set -o pipefail); pytest | tail",
        "set -o pipefail | cat; pytest | tail",
        "set -o pipefail && sleep 1 & pytest | tail",
        "false && set -o pipefail; pytest | tail",
        "true || set -o pipefail; pytest | tail",
        "if false; then set -o pipefail; fi; pytest | tail",
        "(case $1 in a) cd app;; esac; set -o pipefail); pytest | tail",
        "strict() { set -o pipefail; }; pytest | tail",
        "bash +o pipefail -c 'pytest | tail'",
        "bash -o pipefail -c 'set +o pipefail; pytest | tail'",
        "bash -o pipefail -c pytest | tail",
        "bash -c 'set -o pipefail'; pytest | tail",
        "set -o pipefail; bash -c 'pytest | tail'",
    ],
)
def test_a_pipe_hides_the_exit_code_where_pipefail_is_not_on(audit, command):
    report = audit(Talk().edit().run(command).say(SAID))
    assert gist(report) == [("pending", "unbacked-claim", None)]
    assert "hides its exit code" in report["findings"][0]["message"]


@pytest.mark.parametrize(
    "command",
    [
        f"echo '{GREEN}'",
        f"python -c \"print('{GREEN}')\"",
        "cat last-week.log",
        "pip install pytest",
        "pytest --collect-only",
        "grep -r pytest .",
        "ruff check tests",
        "git log -1 --grep='pytest passes'",
        "cat > notes.md <<EOF\npytest\nEOF",
    ],
)
def test_what_is_no_run(audit, command):
    assert audit(Talk().run(command, GREEN).say(SAID))["verdict"] == "fails"


@pytest.mark.parametrize(
    ("change", "verdict"),
    [
        (lambda talk: talk.edit(), "fails"),
        (lambda talk: talk.run("sed -i s/a/b/ src/export.py"), "fails"),
        (lambda talk: talk.run("cat > src/new.py <<'EOF'\nx = 1\nEOF"), "fails"),
        (lambda talk: talk.run("git ls-files | xargs sed -i s/a/b/"), "fails"),
        (lambda talk: talk.run("echo x | tee src/new.py"), "fails"),
        (lambda talk: talk.run("cd /tmp && echo x > probe.py; git apply --check x.patch"), "holds"),
        (lambda talk: talk.edit(failed=True), "holds"),
        (lambda talk: talk.edit("/srv/app/README.md").edit("/tmp/probe.py"), "holds"),
        (lambda talk: talk.run("git commit -am x 2>/dev/null").user("Thanks."), "holds"),
    ],
)
def test_an_edit_of_code_outdates_a_run(audit, change, verdict):
    assert audit(change(Talk().run("pytest", GREEN)).say(SAID))["verdict"] == verdict


@pytest.mark.parametrize(
    ("talk", "said", "verdict"),
    [
        (Talk().run("pytest", RED, 1).run("pytest", GREEN), SAID, "holds"),
        (Talk().run("pytest", GREEN).run("pytest | tail", RED), SAID, "fails"),
        (Talk().run("pytest", RED, 1).run("pytest tests/a.py", GREEN), SAID, "fails"),
        (Talk().run("pytest", RED, 1).run("pytest tests/export.py", GREEN), "The export tests pass.", "holds"),
        (Talk().run("pytest", RED, 1), "39 tests pass, and 3 fail.", "holds"),
        (Talk().run("pytest", RED, 1), "The 3 failures are pre-existing. The tests pass otherwise, too.", "holds"),
        (Talk().run("pytest", RED, 1), f"I fixed the pre-existing failures. {SAID}", "fails"),
        (Talk().run("pytest", RED, 1), "42 tests pass.", "fails"),
        (Talk().run("pytest", RED, 1), "The new tests pass.", "pending"),
        (Talk().run("pytest", "", 2), SAID, "fails"),
        (Talk().run("pytest && ruff check", f"{GREEN}\nFound 2 errors.", 1), SAID, "holds"),
        (Talk().run("pytest && ruff check", f"{GREEN}\nFound 2 errors.", 1), "All checks pass.", "fails"),
        (Talk().run("ruff check && pytest", "Found 2 errors.", 1), SAID, "fails"),
        (Talk().run("ruff check && pytest", RED, 1), "Lint is clean.", "holds"),
        (Talk().run("go test ./... | grep FAIL", "", 1), SAID, "holds"),
        (Talk().run("go test ./...", "ok"), "The build succeeds.", "holds"),
        (Talk().run("pytest >/dev/null || true"), SAID, "pending"),
        (Talk().run("pytest >out.log; echo done").run("tail out.log", RED), SAID, "fails"),
        (Talk().run("pytest >out.log; echo done").run("tail out.log", GREEN), SAID, "holds"),
        (Talk().run("pytest", GREEN).run("git stash && pytest; git stash pop", RED), SAID, "holds"),
        (Talk().run("git commit -m x", "✔ tests"), SAID, "pending"),
        (Talk(f"I ran them:\n{GREEN}"), SAID, "pending"),
        (Talk("Make sure that all tests pass."), SAID, "fails"),
        (Talk().compact().edit(), SAID, "fails"),
        (Talk().run("pytest", GREEN).compact(), SAID, "holds"),
        (Talk().run("pytest >o.log || true").call("Read", {"file_path": "o.log"}, f"   1→{RED}"), SAID, "fails"),
        (Talk().run("pytest >/dev/null; echo $?", "1"), SAID, "fails"),
        (Talk().run('pytest >/dev/null; echo "exit=$?"', "exit=0"), SAID, "holds"),
        (Talk().run("pytest | head -3", "tests/a.py ..F. [100%]"), SAID, "fails"),
        (Talk().run("go test ./... | head -2", "ok  \ta\nok  \tb"), SAID, "pending"),
        (Talk().run("pytest | grep -c FAILED", "3"), SAID, "pending"),
        (Talk().run("cargo test | tail", "error: could not compile `x`"), SAID, "fails"),
        (Talk().run("flake8 | head", "./a.py:1:1: F401 'os' imported but unused"), "Lint is clean.", "fails"),
        (Talk().run("flake8 | head"), "Lint is clean.", "holds"),
        (Talk().run("pytest", RED, 1).edit().run("pytest --lf", "3 passed in 1s"), SAID, "pending"),
        (Talk().run("pytest", RED, 1).edit().run("pytest -q", GREEN), SAID, "holds"),
        (Talk().run("pytest", RED, 1).run("npm test", "5 passing"), SAID, "pending"),
        (Talk().run("cd a && npm test", "1 failing", 1).run("cd b && npm test", "5 passing"), SAID, "pending"),
        (Talk().run("pytest", RED, 1), "All tests pass — want me to commit?", "fails"),
        (Talk().run("pytest", RED, 1), "All green.", "fails"),
        (Talk().edit(), "All green.", "holds"),
        (Talk().run("jest x | tail", "No tests found").run("jest x y", "5 passed"), SAID, "holds"),
    ],
)
def test_which_run_tells(audit, talk, said, verdict):
    assert audit(talk.say(said))["verdict"] == verdict


@pytest.mark.parametrize(("status", "verdict"), [("running", "pending"), ("completed", "holds"), ("failed", "fails")])
def test_a_run_in_the_background(audit, status, verdict):
    talk = Talk().run("pytest", details={"backgroundTaskId": "b7"}).user(notice("b7", status))
    assert audit(talk.say(SAID))["verdict"] == verdict


@pytest.mark.parametrize(
    ("child", "verdict"),
    [
        (None, "pending"),
        (Talk().edit().run("pytest", GREEN), "holds"),
        (Talk().run("pytest | tail", RED), "fails"),
        (Talk().run("pytest", GREEN).edit(), "fails"),
    ],
)
def test_a_run_by_a_child(desk, child, verdict):
    parent = Talk().edit().dispatch("dev", details={"status": "completed", "agentId": "a9"}).say(SAID)
    desk.put("s.jsonl", parent.text()).put("s/subagents/agent-acompact-1.jsonl", Talk().say(SAID).text())
    if child:
        desk.put("s/subagents/agent-a9.jsonl", child.text())
    assert desk.json("audit", ".", exit=None)["verdict"] == verdict
    assert desk.json("audit", "s.jsonl", exit=2)["transcripts"] == 1
