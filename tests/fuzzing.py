"""Our readers on mangled input. A reader may refuse it or report on it, but may not crash or point outside it.

The tests run a few hundred seeded cases. For a long run that coverage guides, install atheris in .venv, and run
`.venv/bin/python tests/fuzzing.py READER -max_total_time=300 -timeout=5`.
"""

import ast
import json
import random
import re
import sys
import tempfile
from contextlib import nullcontext, suppress
from copy import deepcopy
from functools import cache
from importlib import import_module
from pathlib import Path

if __name__ == "__main__":
    import atheris

    with atheris.instrument_imports(include=["tallymark"]):
        for name in ("parse.loader", "rules.runner", "agents.audit.runner", "signing.verification", "signing.signers"):
            import_module(f"tallymark.{name}")

from layouts import LAYOUTS
from talking import FORMATS, GREEN, RED, Talk, notice
from tallymark.agents.audit.conversation import AuditSettings
from tallymark.agents.audit.external_evidence import ExternalEvidence
from tallymark.agents.audit.runner import audit_transcripts
from tallymark.git.overlay_tree import OverlayTree
from tallymark.git.tree import Tree
from tallymark.model.config import Config
from tallymark.model.errors import CheckError
from tallymark.model.facts import CommandOutput, Facts
from tallymark.model.findings import Report
from tallymark.model.receipts import ReceiptIndex
from tallymark.output import json as as_json
from tallymark.output import receipts as shown
from tallymark.output import text as as_text
from tallymark.parse.config import parse_config
from tallymark.parse.files import decode_text, parse_document
from tallymark.parse.loader import read_record
from tallymark.rules.runner import run_rules
from tallymark.signing.envelopes import decode_envelope
from tallymark.signing.signers import parse_signers
from tallymark.signing.statements import decode_statement
from tallymark.signing.verification import verify_receipt_file

HERE = Path(__file__).parent
_CHECKS = "format sections claim invariant marker unbound-count evidence seal fields required-fields numbering"
_CHECKS += " reference supersede receipt"
_LEDGER = b"### E1. One\n**Amended by E2.**\n\n### E2. Two\n**Amends:** E1.\n"
_CLAIMS = b"| ID | VALUE | COMMAND |\n|-|-|-|\n| DRV-01 | 2 | `echo 3` |\n"
_SIGNS = [
    *"\n\r\t|`*_[]()<>#-:.\\\"'{},0\0\u00a0\u2028\ufeffİßé٣²",
    "\n\n",
    "**",
    "<!--",
    "-->",
    "```",
    "> ",
    "- ",
    "9" * 30,
]
_VALUES = [None, True, 0, -1, 1.5, 10**30, "", "\ud800", "²", [], [None], [[]], {}, {"type": None}, [{"text": 1}]]


def _written(report):
    for render in as_text.render, as_json.render:
        render([report]).encode()


def _record(files, origin="LEDGER.md"):
    config = Config(entries={origin: None}, watched_nouns=("entries",))
    record = read_record(OverlayTree(Tree(None, {}), files), config, parse_document)
    outcomes = {command: CommandOutput("3") for row in (*record.claims, *record.invariants) for command in row.commands}
    checks = [name for name in _CHECKS.split() if name != "invariant" or not record.add_delegated_checks([name])[1:]]
    findings = run_rules(record, Facts(outcomes), checks)
    for found in findings:
        if found.line and (source := record.documents.get(found.path)):
            assert 0 < (found.column or 1) <= len(source.source.lines[found.line - 1]) + 1, found
        for edit in found.edits:
            assert 0 <= edit.start <= edit.end <= len(record.documents[edit.path].source.text), found
    for entry in record.entries:
        assert 0 <= entry.span.start <= entry.span.end <= len(record.documents[entry.place.path].source.text), entry
        entry.list_values(record.documents[entry.place.path])
    _written(Report(tuple(findings)))


def entries(data):
    _record({"LEDGER.md": data})
    _record({"adr/0001-one.md": data, "adr/0002-two.md": b"# Two\n\nSupersedes ADR 1.\n"}, "adr")


def tables(data):
    _record({"LEDGER.md": _LEDGER, "AGENTS.md": data})


def markers(data):
    _record({"LEDGER.md": _LEDGER, "AGENTS.md": _CLAIMS, "README.md": data})


def settings(data):
    with suppress(CheckError):
        parse_config(data)


def receipts(data):
    """As a file, as the payload that a trusted key signed, and as the signers."""
    verify_receipt_file("receipt.json", data, {})
    parse_signers(decode_text(data))
    with suppress(CheckError):
        receipt = decode_statement(data)
        known = ReceiptIndex([receipt.id], {receipt.id: receipt})
        (
            shown.format_receipt_list(known)
            + shown.format_receipt_details(receipt, known)
            + shown.format_receipts_json([receipt], known)
        ).encode()


def transcripts(data):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "talk.jsonl")).write_bytes(data)
        _written(audit_transcripts([path], AuditSettings((), lambda command: (), ExternalEvidence()), nullcontext))


READERS = {reader.__name__: reader for reader in (entries, tables, markers, settings, receipts, transcripts)}


def _strings(*patterns):
    """The samples in the other tests."""
    assert all(any(HERE.glob(pattern)) for pattern in patterns), patterns
    trees = (ast.parse(path.read_text("utf-8")) for pattern in patterns for path in sorted(HERE.glob(pattern)))
    values = (node.value for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return sorted({value for value in values if isinstance(value, str) and 8 < len(value) < 2000})


@cache
def _seeds(name):
    """Whole inputs, and pieces to put into them."""
    if name == "receipts":
        files = [path.read_bytes() for path in sorted(HERE.glob("signing/format-1/receipts/*"))]
        wholes = [
            *files,
            *(decode_envelope(data).payload for data in files),
            (HERE / "signing/format-1/signers").read_bytes(),
        ]
        return list(map(bytes.decode, wholes)), _strings("signing/*.py")
    if name == "transcripts":
        talk = Talk().edit().run("pytest | tail", RED).dispatch("clinic").launch("legal").user(notice("a1", "failed"))
        talk.compact().run("cd a && npm test", GREEN).say("CLINIC approved it. I ran 3 agents. All tests pass.")
        return [talk.text(format) for format in FORMATS], _strings("agents/audit/*.py")
    pieces = _strings("parse/*.py", "rules/*.py", "edit/test_[afl]*.py")
    manual = "\n".join(path.read_text("utf-8") for path in sorted(HERE.parent.glob("docs/*.md")))
    wholes = re.findall(rf"(?s)```{'yaml' if name == 'settings' else 'markdown'}\n(.*?)```", manual)
    if name == "entries":
        wholes += (text for layout in LAYOUTS.values() for text in layout.files({2: "Supersedes: 1"}).values())
    return [text for text in wholes if {"tables": "| --- |", "markers": "<!--="}.get(name, "") in text], pieces


def _with_a_value(value, rng, pieces):
    if value and isinstance(value, dict | list) and rng.random() < 0.85:
        key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[key] = _with_a_value(value[key], rng, pieces)
        return value
    return deepcopy(rng.choice(pieces if isinstance(value, str) and rng.random() < 0.6 else _VALUES))


def mangled(name, rng, text=None):
    wholes, pieces = _seeds(name)
    text = rng.choice(wholes) if not text or rng.random() < 0.1 else text
    for _ in range(rng.randint(1, 4)):
        lines, at = text.split("\n"), rng.randint(0, len(text))
        line, end = rng.randrange(len(lines)), at + rng.choice((0, 0, 1, 5, 40))
        if text.startswith("{") and rng.random() < 0.8:
            parts, index = ([text], 0) if text.startswith("{\n") else (lines, line)
            with suppress(ValueError, RecursionError):
                parts[index] = json.dumps(_with_a_value(json.loads(parts[index]), rng, pieces))
            text = "\n".join(parts)
        elif rng.random() < 0.4:
            text = "\n".join([*lines[:line], rng.choice(rng.choice((pieces, lines, wholes))), *lines[line:]])
        else:
            text = text[:at] + rng.choice(rng.choice((pieces, _SIGNS, _SIGNS, [""]))) + text[end:]
    return text.encode(errors="surrogatepass")


if __name__ == "__main__":
    name = sys.argv.pop(1)

    def mutate(data, most, seed):
        data = mangled(name, random.Random(seed), data.decode(errors="replace"))[:most]
        return atheris.Mutate(data, most) if seed % 8 == 0 else data

    atheris.Setup([*sys.argv, "-max_len=8000", "-len_control=0"], READERS[name], custom_mutator=mutate)
    atheris.Fuzz()
