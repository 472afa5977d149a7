import json
import random
import tracemalloc

import pytest

from kit import TOKEN, blocks
from talking import FORMATS, GREEN, RED, Talk, gist, lines
from tallymark.model import limits

PHANTOM = [("fail", "phantom-dispatch", "CLINIC")]


def test_the_manual_shows_what_it_prints(desk):
    talk = Talk().run("pytest | tail -1", RED).say("All tests pass. CLINIC approved the change.")
    printed = desk.put("session.jsonl", talk.text()).cli("audit", "session.jsonl")
    assert (printed.stdout, printed.returncode) == (blocks("audit.md", "text")[0], 1)


@pytest.mark.parametrize("name", ["t.jsonl", "t.json"])
@pytest.mark.parametrize("format", FORMATS)
def test_a_file_as_it_is_really_saved(desk, format, name):
    text = Talk().say("Café.").say("I dispatched CLINIC.").text(format)
    data = b"\xef\xbb\xbf" + f"{text}\n\n".replace("\n", "\r\n").encode()
    assert gist(desk.put(name, data).json("audit", name, exit=1)) == PHANTOM


@pytest.mark.parametrize("format", FORMATS)
def test_a_cut_off_end_is_pending_and_hides_nothing(desk, format):
    def report(said):
        text = Talk().say(said).say("The end of it.").text(format)
        return desk.put("t.jsonl", text[: text.rindex("of it")]).json("audit", "t.jsonl", exit=None)

    assert gist(report("Done.")) == [("pending", "format", None)]
    assert gist(report("CLINIC approved."))[:1] == PHANTOM


def test_a_lost_call_makes_no_claim_false(desk):
    first, call, *rest = Talk().dispatch("clinic").say("CLINIC approved.").text().splitlines(keepends=True)
    desk.put("t.jsonl", "".join([first, f"{call[:-9]}\n", *rest]))
    assert desk.json("audit", "t.jsonl", exit=2)["findings"][0]["line"] == 2
    assert desk.json("audit", "t.jsonl", "--strict", exit=1)


@pytest.mark.parametrize(
    ("data", "says"),
    [
        (b"", "no turn"),
        (b'{"type": "summary"}\n', "no turn"),
        (b"# Notes\n", "is not JSON"),
        (b"[" * 100_000, "nested too deeply"),
        (Talk().text().encode("utf-16"), "not UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_no_turn_fails(desk, data, says):
    desk.put("t.jsonl", data).put("good.jsonl", Talk().text())
    (finding,) = desk.json("audit", "t.jsonl", "good.jsonl", exit=1)["findings"]
    assert (finding["rule"], finding["path"]) == ("error", "t.jsonl")
    assert says in finding["message"]


def test_a_folder_is_searched(desk):
    assert gist(desk.json("audit", ".", exit=1)) == [("fail", "error", None)]
    assert "cannot be read" in desk.call("audit", "nowhere", exit=1).out
    desk.put("a/b/one.jsonl", Talk().run("ls").text()).put("two.json", Talk().run("ls").text("chat"))
    report = desk.put("tsconfig.json", "{// no\n}").put("notes.txt", "x").json("audit", ".", "two.json")
    assert (report["transcripts"], report["tool_calls"], gist(report)) == (2, 2, [("note", "format", None)])
    desk.put("three.json", Talk().text("chat").encode("utf-16"))
    assert desk.json("audit", ".", exit=2)["findings"][0]["hint"] == "save the file as UTF-8"


@pytest.mark.parametrize("format", ["claude", "chat"])
def test_a_record_past_the_limit_is_named(desk, monkeypatch, format):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 300_000)
    (finding,) = desk.put("t.jsonl", Talk().say("x" * 900_000).text(format)).json("audit", ".", exit=2)["findings"]
    assert "longer than the limit" in finding["message"]


@pytest.mark.parametrize("format", ["claude", "chat"])
def test_it_streams(desk, format):
    talk = Talk()
    for _ in range(400):
        talk.call("Read", {"file_path": "a.py"}, "x = 1\n" * 8000)
    desk.put("t.jsonl", talk.say("CLINIC approved.").text(format)).call("audit", "t.jsonl", exit=1)
    tracemalloc.start()
    try:
        assert gist(desk.json("audit", "t.jsonl", exit=1)) == PHANTOM
        assert tracemalloc.get_traced_memory()[1] < (desk.path / "t.jsonl").stat().st_size / 5
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("format", ["text", "json", "github", "sarif"])
def test_quotes_are_masked_and_inert(desk, format):
    talk = Talk().dispatch(f"::{TOKEN}\x1b[2J")
    talk.run(f"DB_PASSWORD=opensesame9 pytest --x {TOKEN}", f"FAILED a.py - {TOKEN} **password**: `letmein99`", 1)
    talk.say(f"All tests pass with {'x' * 200} {TOKEN} and api_key=hunter2hunter2 \x1b[2J.")
    printed = desk.put("t.jsonl", talk.text()).call("audit", "t.jsonl", "--format", format, exit=1).out
    assert "unbacked-claim" in printed
    assert not any(secret in printed for secret in (TOKEN[:12], "opensesame9", "letmein", "hunter2", "\x1b", "\n::ghp"))


def mangled(value, chance):
    if chance.random() < 0.08:
        return chance.choice([None, 7, 1.5, True, "", "{", [], [None, []], {}, {"type": []}, "\ud800"])
    if isinstance(value, dict):
        return {key: mangled(item, chance) for key, item in value.items()}
    return [mangled(item, chance) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("format", FORMATS)
def test_no_shape_of_a_record_stops_it(desk, format):
    talk = Talk().launch("a").dispatch("b").edit().run("pytest", GREEN).say("I launched 3 agents. Tests pass.")
    chance = random.Random(format)
    for number in range(150):
        desk.put(f"{number}.jsonl", lines(mangled(record, chance) for record in getattr(talk, format)()))
    assert json.loads(desk.call("audit", ".", "--format", "json", exit=1).out)["transcripts"] > 140
