"""A call that fails in silence, and the silent endings that are answers."""

import random
import shutil
import subprocess

import pytest

from kit import brief, only, table
from tallymark.shell.trace import CommandTrace


@pytest.mark.parametrize(
    ("command", "value"),
    [
        ("ls gone 2>/dev/null | wc -l", "0"),
        ("cat gone 2>&1 | wc -l", "1"),
        ("python gone.py 2>&1 | wc -l", "1"),
        ("{ ls gone | wc -l; } 2>/dev/null", "0"),
        ("exec 2>/dev/null; ls gone | wc -l", "0"),
        ("n=$(ls gone 2>/dev/null | wc -l); echo $n", "0"),
        ("grep -rs x gone | wc -l", "0"),
        ("find gone -type f 2>/dev/null | wc -l", "0"),
        ("echo gone | xargs grep x 2>/dev/null | wc -l", "0"),
        ("sh -c 'ls gone 2>/dev/null | wc -l'", "0"),
        ("for f in gone/*; do cat $f 2>/dev/null; done | wc -l", "0"),
        ("cd gone 2>/dev/null; echo 0", "0"),
        ("false | wc -l", "0"),
        ("echo gone | xargs -n1 sh -c 'cat $0 2>/dev/null | wc -l'", "0"),
        ("env A=1 sh -c 'cat gone 2>/dev/null | wc -l'", "0"),
        ("eval 'cat gone 2>/dev/null | wc -l'", "0"),
        ("find src -type f -exec python -c 'exit(3)' {} \\; | wc -l", "0"),
        ("find src -type f -exec no-such-tool {} \\; 2>/dev/null | wc -l", "0"),
        ("find src -type f -exec sh -c 'cat $0.gone 2>/dev/null | wc -l' {} \\; | sort -u", "0"),
        ("find gone -exec grep x {} + 2>/dev/null | wc -l", "0"),
        ("echo gone | xargs grep -s x | wc -l", "0"),
        ("cat gone 2>/dev/null | grep -c pipefail || true", "0"),
        ("(set -o pipefail); cat gone 2>/dev/null | wc -l || true", "0"),
        ("cat gone 2>/dev/null; echo '$?' | wc -l", "1"),
        ("f() { cat $1 2>/dev/null; }; f src/a.py >/dev/null || true; f gone | wc -l", "0"),
        ("python -c 'exit(1)' find-grep.sh | wc -l", "0"),
        ("ls gone 2>/dev/null | wc -l || true", "0"),
        ("f() { cat gone 2>/dev/null; }; g() { f; }; f || true; g || true; g | wc -l", "0"),
        ("sh -e -c 'cat gone 2>/dev/null | wc -l'", "0"),
        ("f() { cd gone 2>/dev/null && grep -q x a; }; ! f && ! f && echo 0", "0"),
        ("g() { :; }; f() { cat gone 2>/dev/null; }; g() { f; }; g || true; g || true; f | wc -l", "0"),
        ("set -o pipefail; eval 'set +o pipefail'; eval 'cat gone 2>/dev/null | wc -l' || true", "0"),
        ("set -o pipefail; sh -c 'cat gone 2>/dev/null | wc -l || true'", "0"),
    ],
)
def test_a_call_that_fails_in_silence_fails_the_row(repo, command, value):
    found = only(repo.claim(value, command).published())
    assert (found.rule, found.status, found.actual) == ("claim", "fail", None)
    assert "|| true" in found.hint


@pytest.mark.parametrize(
    "command",
    [
        "echo gone | xargs -I% sh -c 'cat % 2>/dev/null | wc -l'",
        "x='cat gone 2>/dev/null | wc -l'; sh -c \"$x\"",
        'f=gone; env A=1 bash -ec "cat $f | wc -l" 2>/dev/null',
        'f=gone; eval "cat $f 2>/dev/null | wc -l"',
        "eval cat gone '2>/dev/null | wc -l'",
        'f=gone; /usr/bin/env bash -o errexit -c "cat $f | wc -l" 2>/dev/null',
        'f=gone; exec sh -c "cat $f | wc -l" 2>/dev/null',
        'sh -c "$(echo cat) gone | wc -l" 2>/dev/null',
        "f=gone; find src/a.py -exec sh -c 'true' \\; -exec sh -c \"cat $f | wc -l\" \\; 2>/dev/null",
        "sh -c 'f=gone; sh -c \"cat $f | wc -l\"' 2>/dev/null",
    ],
)
def test_an_inner_script_that_cannot_be_watched_and_hides_its_errors_is_not_confirmed(repo, command):
    found = only(repo.claim("0", command).published())
    assert (found.rule, found.status, found.actual) == ("claim", "pending", None)
    assert "redirects stderr" in found.message


def test_a_call_between_backticks_is_watched(repo):
    repo.put("AGENTS.md", table("ID ; VALUE ; COMMAND", "DRV-01 ; 0 ; `` echo `ls gone 2>/dev/null` 0 ``"))
    assert "the call `ls gone 2>/dev/null` exited" in only(repo.published()).message


@pytest.mark.parametrize(
    ("command", "value"),
    [
        ("(ls gone 2>/dev/null || true) | wc -l", "0"),
        ("if ls gone >/dev/null 2>&1; then echo 1; else echo 0; fi", "0"),
        ("grep -rs zebra src | wc -l", "0"),
        ("git ls-files src | xargs grep zebra 2>/dev/null | wc -l", "0"),
        ("diff src/a.py src/b.py | grep -c '^>'", "2"),
        ("cmp -s src/a.py src/b.py; echo 0", "0"),
        ("for f in src/* gone; do test -f $f && echo $f; done | wc -l", "2"),
        ("ls src | while read f; do echo $f; done | wc -l", "2"),
        ("set -o pipefail; cat gone 2>/dev/null | wc -l || true", "0"),
        ("set -o pipefail; eval 'cat gone 2>/dev/null | wc -l || true'", "0"),
        ("f() { cat $1 2>/dev/null; }; { f gone || true; f lost || true; } | wc -l", "0"),
        ("bash -o pipefail -c 'cat gone 2>/dev/null | wc -l || true'", "0"),
        ("ls src/* | xargs grep eval /dev/null 2>/dev/null | wc -l", "0"),
        ("sh -e -c 'echo 1' 2>/dev/null", "1"),
        ("env sh -c 'echo sh -c x' 2>/dev/null", "sh -c x"),
        ("x='ls src | wc -l'; sh -c \"$x\"", "2"),
        ('eval "$(echo n=2)"; ls gone 2>/dev/null || echo $n', "2"),
        ("echo sh -c $0 2>/dev/null", "sh -c sh"),
        ("python -c 'exit(3)'; echo \"it's $?\"", "it's 3"),
        ("python -c 'exit(3)'; if [ $? = 3 ]; then echo 1; fi", "1"),
        ("false | cat; echo ${PIPESTATUS[0]}", "1"),
        ("env A=1 sh -c 'grep zebra src/a.py' | wc -l", "0"),
        ("ls src/* | xargs -I{} sh -c 'grep y {}' | wc -l", "1"),
        ("ls src/* | xargs -I% sh -c 'grep y %' | wc -l", "1"),
        ("ls src/* | xargs -n 1 diff src/a.py | grep -c '^>'", "2"),
        ("find src -type f -exec grep y {} \\; | wc -l", "1"),
        ("find src -type f -exec python -c 'exit(1)' \\; -print | wc -l", "0"),
        ("(find src -type f -exec false \\; || true) | wc -l", "0"),
        ("find src -type f -exec yes {} + | head -1 | wc -l", "1"),
        ("o=-n1; echo a | xargs $o echo", "a"),
        ("echo a | xargs -L 1 --verbose echo 2>/dev/null", "a"),
        ("yes | xargs -n1 echo | head -1", "y"),
        ("echo sh -c 'false | cat'", "sh -c false | cat"),
        ("command -v no-such-tool | wc -l", "0"),
        ("yes 2>/dev/null | head -1", "y"),
        ("printf '\\033[32m7\\033[0m\\n'", "7"),
    ],
)
def test_an_answer_or_a_handled_failure_holds(repo, command, value):
    assert brief(repo.claim(value, command).published()) == []


@pytest.mark.parametrize(
    ("command", "expect", "holds"),
    [
        ("! grep -rq FIXME src 2>/dev/null", 0, True),
        ("! grep -rq FIXME gone 2>/dev/null", 0, False),
        ("! python -c 'exit(1)'", 0, True),
        ("! python -c 'exit(2)'", 0, False),
        ("python -c 'exit(3)'", 3, True),
        ("cat gone 2>/dev/null | grep -q x", 1, False),
        ("echo src/a.py | xargs grep zebra 2>/dev/null", 123, True),
        ("echo gone | xargs grep zebra 2>/dev/null", 123, False),
        ("echo gone | xargs grep -s zebra", 123, False),
        ("echo a | xargs python -c 'exit(3)'", 123, True),
        ("cd gone 2>/dev/null && grep -q x a.py", 1, False),
        ('test -z "$(ls gone 2>/dev/null)"', 0, False),
    ],
)
def test_an_invariant_is_not_met_by_a_failed_call(repo, command, expect, holds):
    assert brief(repo.invariant(command, expect).published()) == ([] if holds else ["fail invariant INV-01"])


def test_fix_takes_no_value_from_a_moved_folder(repo):
    repo.claim("2", "ls src 2>/dev/null | wc -l").push()
    repo.git("mv", "src", "lib")
    before = repo.files()
    repo.call("fix", "DRV-01", exit=1)
    assert repo.files() == before


CALLS = ["echo a", "false", "true", "(exit 3)", "echo $?", "x=$((x + 1))", "echo \"$x;\" '|'", "test $x -gt 1", "cat"]
SHAPES = [
    "{0} && {1}",
    "{0} || {1}",
    "{0}; {1}",
    "{{ {0}; }} | {{ cat; {1}; }}",
    "! ( {0} )",
    "if {0}; then {1}; else {2}; fi",
    "for i in 1 2; do {0}; done",
    "case $x in 0) {0};; *) {1};; esac",
    'echo "$( {0} )"',
    "set -e; {0}",
]


def make_script(chance, depth):
    if depth == 0:
        return chance.choice(CALLS)
    return chance.choice(SHAPES).format(*(make_script(chance, chance.randrange(depth)) for _ in range(3)))


@pytest.mark.parametrize("shell", ["bash", "dash"])
def test_watching_the_calls_changes_neither_output_nor_exit_code(tmp_path, shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")

    def run(script):
        done = subprocess.run([shell, "-c", script], stdin=subprocess.DEVNULL, capture_output=True)
        return done.stdout, done.returncode

    chance = random.Random(5)
    for _ in range(150):
        script = f"x=0; {make_script(chance, 4)}"
        assert run(CommandTrace(script, (tmp_path / "calls").as_posix()).rewritten_command) == run(script), script
