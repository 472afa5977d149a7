"""The workflows that `init` writes and the composite action, run under act for each kind of event."""

import json
import shutil

import pytest
import yaml

from kit import LEDGER, ROOT, blocks
from runner import OUR_ACTION, ZEROS, Event, run_workflow

WORKFLOW = ".github/workflows/tallymark.yml"
WEEKLY = ".github/workflows/tallymark-weekly.yml"
MAIN = "refs/heads/main"
GREEN = (True, [])
F3_IS_GONE = (False, ["fail append-only F3"])


@pytest.fixture
def act(bubblewrap):
    if not shutil.which("act"):
        pytest.skip("act is not installed; .ci/run installs it")


def load_manual_steps():
    return yaml.safe_load(next(block for block in blocks("ci.md", "yaml") if OUR_ACTION in block))["steps"]


def build_workflow(steps, events=("push", "pull_request", "pull_request_target", "merge_group")):
    return yaml.safe_dump({"on": list(events), "jobs": {"record": {"runs-on": "ubuntu-latest", "steps": steps}}})


@pytest.fixture(params=["workflow", "action"])
def ci(request, act, started, forge):
    """Whether the job is green, and its findings. Any `checkout` is given to that step, as a user might edit it."""

    def run(event, default="main", **checkout):
        workflow = started.read(WORKFLOW)
        steps = yaml.safe_load(workflow)["jobs"]["record"]["steps"]
        if request.param == "action":
            steps = load_manual_steps()
            del steps[1]["with"]
        steps[0]["with"] |= checkout
        if request.param == "action" or checkout or event.name == "pull_request_target":
            workflow = build_workflow(steps)
        return run_workflow(forge, workflow, event, default)[:2]

    return run


# For what does not depend on the few lines in which the action differs from the workflow.
workflow_only = pytest.mark.parametrize("ci", ["workflow"], indirect=True)


def pushed(sha, before=ZEROS, ref=MAIN):
    return Event("push", ref, sha, {"before": before})


def pull_request(repo, into, **payload):
    """GitHub's merge of the checked-out commit into main, which no branch has."""
    head = repo.git("rev-parse", "HEAD")
    repo.git("switch", "--quiet", "--detach", into)
    repo.git("merge", "--quiet", "--no-ff", "--no-edit", head)
    repo.git("push", "--quiet", "--force", "origin", "HEAD:refs/pull/1/merge", f"{head}:refs/pull/1/head")
    merge = repo.git("rev-parse", "HEAD")
    repo.git("switch", "--quiet", "--detach", head)
    sides = {"base": {"ref": "main", "sha": payload.pop("base_sha", into)}, "head": {"ref": "topic", "sha": head}}
    return Event("pull_request", "refs/pull/1/merge", merge, {"number": 1, "pull_request": sides, **payload})


def with_f3(repo):
    return repo.add("### F3. Third").edit("AGENTS.md", "| 2 |", "| 3 |")


def without_f3(repo):
    return repo.put("LEDGER.md", LEDGER).edit("AGENTS.md", "| 3 |", "| 2 |")


def test_a_push_is_compared_with_the_tip_before_it(ci, started):
    first = started.git("rev-parse", "HEAD")
    assert ci(pushed(first)) == GREEN
    second = with_f3(started).push()
    without_f3(started).commit()
    assert ci(pushed(started.push(), before=second)) == F3_IS_GONE


def test_pending_is_red(ci, started):
    assert ci(pushed(started.add("See org/silent@1234abc.", "README.md").push())) == (False, ["pending citation"])


def test_a_new_branch_has_a_base_of_zeros_and_may_drop_its_own_entries(ci, started):
    started.git("switch", "--quiet", "--create", "topic")
    first = with_f3(started).push()
    assert ci(pushed(without_f3(started).push(), before=first, ref="refs/heads/topic")) == GREEN


@workflow_only
def test_a_tag_that_no_branch_reaches(ci, started):
    started.git("tag", "--annotate", "--message", "One", "v1", tip := started.commit())
    started.git("push", "--quiet", "origin", "v1")
    assert ci(pushed(tip, ref="refs/tags/v1")) == GREEN


@workflow_only
def test_a_force_push_is_compared_with_the_tip_that_the_checkout_lacks(ci, started):
    lost = with_f3(started).push()
    started.git("reset", "--quiet", "--hard", "HEAD~")
    assert ci(pushed(started.push(), before=lost)) == F3_IS_GONE


def test_the_default_branch_is_known_and_there_whatever_its_name(ci, started):
    started.git("switch", "--quiet", "--create", "develop")
    with_f3(started).invariant("git rev-parse --verify --quiet develop").push()
    started.git("switch", "--quiet", "--create", "topic")
    assert ci(pushed(without_f3(started).push(), ref="refs/heads/topic"), default="develop") == F3_IS_GONE


@workflow_only
def test_a_pull_request_is_judged_as_merged(ci, started):
    started.git("switch", "--quiet", "--detach")
    ours = with_f3(started).commit()
    started.git("switch", "--quiet", "main")
    started.edit("LEDGER.md", "# Ledger\n", "# Ledger\n\n### G1. Theirs\n").edit("AGENTS.md", "| 2 |", "| 3 |")
    theirs = started.push()
    started.git("switch", "--quiet", "--detach", ours)
    assert ci(pull_request(started, theirs)) == (False, ["fail claim DRV-01"])


def test_a_pull_request_is_compared_with_what_it_was_merged_with(ci, started):
    older = started.git("rev-parse", "HEAD")
    tip = with_f3(started).push()
    started.git("switch", "--quiet", "--detach")
    without_f3(started).commit()
    head = started.commit()
    event = pull_request(started, tip, base_sha=older)
    assert ci(event, ref=head) == F3_IS_GONE
    started.git("push", "--quiet", "--force", "origin", f"{older}:{MAIN}")  # Now only the first parent has F3.
    assert ci(event) == F3_IS_GONE
    assert ci(event._replace(name="pull_request_target", ref=MAIN, sha=older), ref=event.sha) == F3_IS_GONE


def test_a_pull_request_may_cite_its_commits_and_drop_its_entries(ci, started):
    start = started.git("rev-parse", "HEAD")
    started.git("switch", "--quiet", "--detach")
    own = with_f3(started).commit()
    head = without_f3(started).add(f"Tried in commit {own}.", "README.md").commit()
    event = pull_request(started, start, before=own)
    assert ci(event) == GREEN
    assert ci(event, ref=head) == GREEN


def test_a_merge_queue_is_compared_with_what_is_ahead_of_it(ci, started):
    ref = "refs/heads/gh-readonly-queue/main/pr-2"
    ahead = with_f3(started).commit()
    without_f3(started).commit()
    started.git("push", "--quiet", "origin", f"{(tip := started.commit())}:{ref}")
    assert ci(Event("merge_group", ref, tip, {"merge_group": {"base_ref": MAIN, "base_sha": ahead}})) == F3_IS_GONE


def test_only_the_weekly_run_reads_external_links(act, started, forge):
    tip = started.add("See <http://127.0.0.1:9/a>.", "README.md").push()
    assert run_workflow(forge, started.read(WORKFLOW), pushed(tip)).is_green
    weekly = run_workflow(forge, started.read(WEEKLY), Event("schedule", MAIN, tip, {}))
    assert (weekly.is_green, [title.split()[1] for title in weekly.findings]) == (False, ["link"])
    assert "schedule" not in started.read(WORKFLOW)


def test_the_action_takes_flags_and_writes_sarif_with_no_bundle_and_no_record(act, blank, forge, tmp_path):
    start = blank.put("README.md", "The parser is in `src/parser.py`.\n").put("src/parser.py", "pass\n").push()
    blank.git("mv", "src/parser.py", "src/reader.py")
    blank.commit()
    event = pull_request(blank, start)
    steps = load_manual_steps()
    steps[1]["with"] = {"args": "--strict --only published"}
    assert run_workflow(forge, build_workflow(steps), event).is_green
    steps[1]["with"] = {"sarif": str(tmp_path / "out.sarif")}
    assert run_workflow(forge, build_workflow(steps), event)[:2] == (False, ["fail stale-path"])
    assert json.loads((tmp_path / "out.sarif").read_bytes())["runs"][0]["results"][0]["ruleId"] == "stale-path"


def test_the_token_is_for_the_server_alone_and_may_only_read(act, started, forge):
    workflows = [yaml.safe_load(started.read(name)) for name in (WORKFLOW, WEEKLY)]
    assert [workflow["permissions"] for workflow in workflows] == [{"contents": "read"}] * 2
    steps = workflows[0]["jobs"]["record"]["steps"]
    steps[-1]["run"] += (
        "for host in github.com git.example; do\n"
        "  echo url=https://$host/org/log | GIT_TERMINAL_PROMPT=0 GIT_ASKPASS= git credential fill |\n"
        "    grep -q password=a-token && echo given to $host || true\n"
        "done\n"
    )
    log = run_workflow(forge, build_workflow(steps), pushed(started.git("rev-parse", "HEAD"))).log
    assert ("given to github.com" in log, "given to git.example" in log) == (True, False)


@pytest.mark.parametrize("name", [WORKFLOW, WEEKLY])
def test_our_own_workflows_are_those_that_init_writes(started, name):
    assert started.read(name) == (ROOT / name).read_text("utf-8")


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed; .ci/run installs it")
def test_actionlint_accepts_the_workflows_the_action_and_the_manuals_steps(started):
    upload = yaml.safe_load(next(block for block in blocks("ci.md", "yaml") if "upload-sarif" in block))
    started.put(".github/workflows/ci.yml", (ROOT / ".github/workflows/ci.yml").read_bytes())
    started.put("action.yml", (ROOT / "action.yml").read_bytes())
    user = build_workflow([*load_manual_steps(), *upload]).replace(OUR_ACTION, "./")
    done = started.put(".github/workflows/user.yml", user).run("actionlint")
    assert (done.returncode, done.stdout) == (0, "")
    assert started.edit(".github/workflows/user.yml", "args:", "flags:").run("actionlint").returncode == 1
