import pytest

from kit import ROOT, TOKEN, blocks, brief, only
from tallymark.util.secret_detectors import CREDENTIAL_DETECTORS, IDENTIFIER_DETECTORS, find_leaks, mask_secrets

HOME, ADDRESS = (detector.specimen for detector in IDENTIFIER_DETECTORS)
KEY = "-----BEGIN RSA " + "PRIVATE KEY-----\n" + f"{TOKEN[4:] * 2}\n" * 3 + "Qw==\n-----END RSA PRIVATE KEY-----"


@pytest.mark.parametrize("detector", CREDENTIAL_DETECTORS + IDENTIFIER_DETECTORS, ids=lambda detector: detector.name)
@pytest.mark.parametrize("around", ["{}", "It printed `{}`.", '"a\\n{}"', "<!-- KEY={} -->", "**{}**", "é | {} |"])
def test_each_detector_finds_its_specimen(detector, around):
    text = around.format(detector.specimen if detector.is_credential else f" {detector.specimen}")
    assert [leak.name for leak in find_leaks(text, CREDENTIAL_DETECTORS + IDENTIFIER_DETECTORS)] == [detector.name]


@pytest.mark.parametrize(
    "text",
    [
        "The `sort_key` broke on macOS 10.15.7, build 10.0.19041.1 and Oracle version 10.2.0.1.",
        f"Set it to ghp_{'x' * 36}, AKIAIOSFODNN7EXAMPLE or sk-ant-api03-your-key-goes-in-this-very-place-1.",
        "Clone https://bot:ghp_FAKE9876@github.com/o/r.git.",
        "A token starts with `ghp_`, and a key with -----BEGIN PRIVATE KEY----- on its own line.",
        "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0...\n-----END PRIVATE KEY-----",
        "postgres://app:s3cr3tpw9@db:5432, https://user:password@host.dev, ssh://git@host.dev:22, x://a:${PW1}@h.dev",
        "https://a.dev:8080?mail=bob1@b.dev, glpat-tokens-are-rotated-every-90-days and ASIANDEVELOPMENTBANK",
        "The branch sk-proj-some-long-name-for-the-2024-rewrite-of-things, section 10.1.2.3 and GET /home/feed",
        f"data:image/png;base64,Ab9{TOKEN}, the task-{'a1' * 20} and the commit {'9f' * 20}",
        "/home/user/x, https://a.dev/home/sam/, C:\\Users\\<name>, ~/home/x, 10.0.0.0/8, 127.0.0.1 and 8.8.8.8",
    ],
)
def test_clean_text_is_quiet(text):
    assert find_leaks(text, CREDENTIAL_DETECTORS + IDENTIFIER_DETECTORS) == []


def test_our_own_source_trips_no_detector():
    found = {path.name: find_leaks(path.read_text("utf-8")) for path in (ROOT / "tools").rglob("*.py")}
    assert {name for name, leaks in found.items() if leaks} == set()


@pytest.mark.parametrize("key", [KEY, KEY.replace("\n", "\\n"), KEY.replace("\n", "\n> ")])
def test_all_lines_of_a_key_are_masked(key):
    assert TOKEN[4:] not in mask_secrets(key)
    assert "Qw==" not in mask_secrets(key)
    assert mask_secrets(key).count("\n") == key.count("\n")


@pytest.mark.parametrize("text", [TOKEN, f"```\n{TOKEN}\n```", f"<!-- {TOKEN} -->", TOKEN.replace("_", "\\_"), KEY])
def test_a_credential_fails_wherever_it_stands(repo, text):
    finding = only(repo.add(text).published())
    assert (finding.rule, finding.id) == ("disclosure", "F2")
    assert "[masked]" in finding.source


@pytest.mark.parametrize("secret", [TOKEN, KEY.replace("\n", " ")])
def test_no_part_of_it_is_printed(repo, secret, tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary"))
    repo.put("key.txt", f"{'word ' * 34}{secret}\n").claim("1", "cat key.txt").invariant("cat key.txt >&2; false")
    repo.add(f"### G1. Leaked {secret}\n**Token:** {secret}\n\n{'word ' * 28}F9 {secret} [a](<{secret}>)").push()
    calls = [("check", "--format", format) for format in ("text", "json", "github", "sarif")]
    calls += [(*call, "--format", "json") for call in (("show", "F3"), ("history",), ("witness",), ("scan",))]
    calls += [("show", "F3"), ("list",), ("recall", "leaked"), ("history",), ("fix",), ("show", secret)]
    calls += [("new", "F", "Next", "--dry-run"), ("new", "F", secret)]
    said = "".join("".join(repo.call(*call, exit=None)[1:]) for call in calls)
    said += (tmp_path / "summary").read_text("utf-8") + repr(repo.check()) + repo.read("AGENTS.md")
    assert TOKEN[4:12].lower() not in said.lower()


@pytest.mark.parametrize(
    ("settings", "paths"),
    [
        ("", ["notes.md", "saved.md"]),
        ("exclude: [notes.md, saved.md]", []),
        ("disclosure: {paths: ['*.env']}", ["a.env", "notes.md", "saved.md"]),
        ("disclosure: {identifiers: yes}", ["LEDGER.md", "LEDGER.md", "notes.md", "saved.md"]),
        ("disclosure: {paths: all, patterns: [ACME-7]}", ["a.env", "notes.md", "saved.md", "src/c.py"]),
    ],
)
def test_the_settings_widen_it(repo, settings, paths):
    repo.put("a.env", TOKEN).put("notes.md", TOKEN).put("saved.md", TOKEN.encode("utf-16")).put("src/c.py", "ACME-7")
    report = repo.add(f"{HOME} on {ADDRESS}").put("tallymark.yaml", settings).published()
    assert [found.path for found in report.findings if found.status == "fail"] == paths


def test_secrets_searches_all_and_masks_all(started):
    assert started.call("--secrets").exit == 0
    started.put("src/c.py", HOME).add(f"On {ADDRESS}.").invariant("python check_agents.py --secrets").push()
    for said in (started.call("--secrets", exit=1).out, started.call("check", exit=1).out):
        assert "src/c.py:1:7: fail disclosure: this is a home folder" in said
        assert ADDRESS not in said


def test_the_manuals_settings(repo):
    repo.put("tallymark.yaml", blocks("credentials.md", "yaml")[0]).add("On build-12.corp, see F9.")
    assert brief(repo.published()) == ["fail disclosure F2", "fail reference F9"]
    assert "build-12" not in repo.call("check", exit=1).out + repo.call("show", "F2").out
    assert "build-12" not in repo.call("new", "F", "Next", "--dry-run").out


@pytest.mark.parametrize(
    ("settings", "found"),
    [
        ("off", "skip disclosure"),
        ("{patterns: ['(']}", "fail disclosure"),
        ("{patterns: [{pattern: 'A[0-9]', specimen: AB}]}", "fail disclosure"),
        ("{patterns: ['(a+)+$']}\ntimeout: 0.2", "fail disclosure"),
        ("{pattern: [a]}", "fail error"),
        ("{identifiers: some}", "fail error"),
    ],
)
def test_a_search_that_cannot_run_is_no_pass(repo, settings, found):
    repo.put("tallymark.yaml", f"disclosure: {settings}\n").add("a" * 60 + "!")
    assert brief(repo.check(only="disclosure")) == [found]


def test_an_accepted_one_hides_no_other(repo):
    repo.add(TOKEN).call("init", "--accept-existing")
    assert TOKEN not in repo.read("tallymark.yaml")
    assert brief(repo.check(only="disclosure")) == ["skip disclosure F2"]
    assert "fail disclosure F2" in brief(repo.edit("LEDGER.md", TOKEN[-4:], "1234").check(only="disclosure"))


@pytest.mark.parametrize(
    ("leak", "mark", "found"),
    [
        (HOME, "/home/[redacted]/notes", []),
        (HOME, "~/notes", []),
        (ADDRESS, "[address removed]", []),
        (KEY, KEY.replace(TOKEN[4:] * 2, "").replace("\n\n\n\nQw==", "\n[redacted]"), []),
        ("https://bot:" + "hunter2abc@host.dev/a", "https://bot:[redacted]@host.dev/a", []),
        (ADDRESS, "no server that we know of", ["fail append-only G1"]),
    ],
)
def test_a_frozen_entry_may_lose_what_is_found(counted, leak, mark, found):
    counted.add(f"### G1. Leak\nIt was on\n{leak}\nfor a day.").push()
    assert brief(counted.edit("LEDGER.md", leak, mark).published()) == found


def test_nor_is_an_id_an_anchor_or_a_field_that_was_made_from_one(blank):
    key, secret = CREDENTIAL_DETECTORS[2].specimen, CREDENTIAL_DETECTORS[3].specimen[-40:]
    entry = f"## 2026-01-01 — Leak {key}\n**aws_secret_access_key:** {secret}\n\n[a](#2026-01-01--leak-akia)\n"
    blank.put("DECISIONS.md", entry).commit()
    calls = [("check",), ("list",), ("list", "--format", "json"), ("history",), ("count", "rows", "DECISIONS.md#a")]
    said = "".join("".join(blank.call(*call, exit=None)[1:]) for call in calls).lower()
    assert "[masked]" in said
    assert key[4:].lower() not in said
    assert secret.lower() not in said


def test_masking_keeps_each_finding_on_its_line(repo):
    repo.put("tallymark.yaml", "disclosure: {patterns: [Project Heron]}\n")
    report = repo.add("### F3. Project Heron\nThe project\nheron, see F9.").check(only="reference")
    assert only(report).source.endswith("see F9.")
