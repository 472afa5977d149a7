"""The workflow that `init` writes and the composite action, replayed for each kind of event."""

import json
import re
import shutil
import sys

import pytest
import yaml

from kit import LEDGER, ROOT, table
from runner import ZEROS, check_out, environment, event, expand, run_steps

WORKFLOW = ".github/workflows/tallymark.yml"
MAIN = "refs/heads/main"


def run_workflow(runner, github):
    checkout, *steps = yaml.safe_load(runner.read(WORKFLOW))["jobs"]["record"]["steps"]
    assert checkout["with"]["fetch-depth"] == 0
    return run_steps(runner, steps, github=github)


def run_action(runner, github, **given):
    action = yaml.safe_load((ROOT / "action.yml").read_text("utf-8"))
    inputs = {name: expand(spec["default"], github=github) for name, spec in action["inputs"].items()} | given
    contexts = {"github": github, "inputs": inputs, "steps": {"python": {"outputs": {"python-path": sys.executable}}}}
    return run_steps(runner, action["runs"]["steps"], {"GITHUB_ACTION_PATH": str(ROOT)}, **contexts)


@pytest.fixture(params=[run_workflow, run_action], ids=["workflow", "action"])
def ci(request, started, forge):
    """The job's exit code, and the titles of its annotations that are no notes."""

    def run(*args, **more):
        github = event(*args, **more)
        done = request.param(check_out(forge, github), github)
        return done.returncode, re.findall(r"(?m)^::\w+ .*title=((?:fail|pending|skip) .*?)::", done.stdout)

    return run


def with_f3(repo, title="Third"):
    return repo.add(f"### F3. {title}").edit("AGENTS.md", "| 2 |", "| 3 |")


def without_f3(repo):
    return repo.put("LEDGER.md", LEDGER).edit("AGENTS.md", "| 3 |", "| 2 |")


def test_a_push_is_compared_with_the_tip_before_it(ci, started):
    first = started.git("rev-parse", "HEAD")
    assert ci("push", MAIN, first, before=ZEROS) == (0, [])
    second = with_f3(started).push()
    assert ci("push", MAIN, second, before=first) == (0, [])
    without_f3(started).commit()
    assert ci("push", MAIN, started.push(), before=second) == (1, ["fail append-only F3"])


def test_pending_is_red(ci, started):
    before = started.git("rev-parse", "HEAD")
    tip = started.add("See org/silent@1234abc.", "README.md").push()
    assert ci("push", MAIN, tip, before=before) == (2, ["pending citation"])


def test_a_new_branch_has_a_base_of_zeros_and_may_drop_its_own_entries(ci, started):
    started.git("switch", "--quiet", "--create", "topic")
    first = with_f3(started).push()
    assert ci("push", "refs/heads/topic", first, before=ZEROS) == (0, [])
    assert ci("push", "refs/heads/topic", without_f3(started).push(), before=first) == (0, [])


def test_a_force_push_is_compared_with_the_tip_that_the_checkout_lacks(ci, started):
    lost = with_f3(started).push()
    started.git("commit", "--quiet", "--amend", "--message", "Reworded")
    reworded = started.push()
    assert ci("push", MAIN, reworded, before=lost) == (0, [])
    assert ci("push", MAIN, reworded, before="1" * 40) == (0, ["skip append-only"])
    started.git("reset", "--quiet", "--hard", "HEAD~2")
    assert ci("push", MAIN, started.push(), before=reworded) == (1, ["fail append-only F3"])


def test_the_default_branch_is_known_and_there_whatever_its_name(ci, started):
    started.git("switch", "--quiet", "--create", "develop")
    with_f3(started).invariant("git rev-parse --verify --quiet develop").push()
    started.git("switch", "--quiet", "--create", "topic")
    pushed = ("push", "refs/heads/topic", without_f3(started).push())
    assert ci(*pushed, before=ZEROS, default="develop") == (1, ["fail append-only F3"])


def test_a_tag_that_no_branch_reaches(ci, started):
    started.git("tag", "--annotate", "--message", "One", "v1", tip := started.commit())
    started.git("push", "--quiet", "origin", "v1")
    assert ci("push", "refs/tags/v1", tip, before=ZEROS) == (0, [])


def pull_request(repo, into):
    """GitHub's merge of the checked-out commit into main, which no branch has."""
    head = repo.git("rev-parse", "HEAD")
    repo.git("switch", "--quiet", "--detach", into)
    repo.git("merge", "--quiet", "--no-ff", "--no-edit", head)
    repo.git("push", "--quiet", "--force", "origin", "HEAD:refs/pull/1/merge")
    merge = repo.git("rev-parse", "HEAD")
    repo.git("switch", "--quiet", "--detach", head)
    return {"name": "pull_request", "ref": "refs/pull/1/merge", "sha": merge, "into": ("main", into)}


def test_a_pull_request_is_judged_as_merged(ci, started):
    start = started.git("rev-parse", "HEAD")
    started.git("switch", "--quiet", "--detach")
    own = started.commit()
    ours = with_f3(started).add(f"Fixed in commit {own}.").commit()
    assert ci(**pull_request(started, start)) == (0, [])
    started.git("switch", "--quiet", "main")
    theirs = (
        started.edit("LEDGER.md", "# Ledger\n", "# Ledger\n\n### G1. Theirs\n")
        .edit("AGENTS.md", "| 2 |", "| 3 |")
        .push()
    )
    started.git("switch", "--quiet", "--detach", ours)
    assert ci(**pull_request(started, theirs)) == (1, ["fail claim DRV-01"])


def test_only_the_weekly_run_reads_pages(started, forge, web):
    tip = started.add(table("ID ; SOURCE ; VERSION ; WHERE", f"PIN-02 ; it ; v1 ; {web.url}/a"), "RESEARCH.md").push()
    pushed, weekly = event("push", MAIN, tip, before=ZEROS), event("schedule", MAIN, tip)
    assert (run_workflow(check_out(forge, pushed), pushed).returncode, web.requests) == (0, [])
    assert (run_workflow(check_out(forge, weekly), weekly).returncode, web.requests) == (1, ["/a"])


def test_the_action_takes_flags_and_writes_sarif_with_no_bundle(repo, forge):
    start = repo.push()
    repo.add("See F9.").commit()
    github = event(**pull_request(repo, start))
    runner = check_out(forge, github)
    assert run_action(runner, github, args="--online --strict --only published").returncode == 0
    assert run_action(runner, github, sarif="out.sarif").returncode == 1
    assert json.loads(runner.read("out.sarif"))["runs"][0]["results"][0]["ruleId"] == "reference"


def test_the_action_finds_a_stale_statement_with_no_record(blank, forge):
    start = blank.put("README.md", "The parser is in `src/parser.py`.\n").put("src/parser.py", "pass\n").push()
    blank.git("mv", "src/parser.py", "src/reader.py")
    blank.commit()
    github = event(**pull_request(blank, start))
    done = run_action(check_out(forge, github), github)
    assert (done.returncode, "fail stale-path" in done.stdout) == (1, True)


def test_the_token_is_for_the_server_alone_and_may_only_read(started):
    workflow = yaml.safe_load(started.read(WORKFLOW))
    assert workflow["permissions"] == {"contents": "read"}
    env = environment(workflow["jobs"]["record"]["steps"][-1], github=event("schedule", MAIN, ZEROS))
    env |= {"GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": ""}
    asked = (f"url=https://{host}/org/log\n" for host in ("github.com", "git.example"))
    answers = [started.run("git", "credential", "fill", input=line, env=env).stdout for line in asked]
    assert ["password=a-token\n" in answer for answer in answers] == [True, False]


def test_our_own_workflow_is_the_one_that_init_writes(started):
    assert started.read(WORKFLOW) == (ROOT / WORKFLOW).read_text("utf-8")


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed; .ci/run installs it")
def test_actionlint_accepts_the_workflows_the_action_and_the_manuals_steps(started):
    manual = re.findall(r"(?s)```yaml\n(.*?)```", (ROOT / "docs/ci.md").read_text("utf-8"))
    steps = [*yaml.safe_load(manual[0].replace("OWNER/tallymark@COMMIT", "./"))["steps"], *yaml.safe_load(manual[1])]
    started.put(".github/workflows/ci.yml", (ROOT / ".github/workflows/ci.yml").read_bytes())
    started.put("action.yml", (ROOT / "action.yml").read_bytes())
    user = {"on": "push", "jobs": {"record": {"runs-on": "ubuntu-latest", "steps": steps}}}
    done = started.put(".github/workflows/user.yml", yaml.safe_dump(user)).run("actionlint")
    assert (done.returncode, done.stdout) == (0, "")
    assert started.edit(".github/workflows/user.yml", "args:", "flags:").run("actionlint").returncode == 1
