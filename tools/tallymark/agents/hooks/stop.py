"""The Stop hook: the claims of the turn that is ending, which its calls still do not back."""

import os
from pathlib import Path

from tallymark.agents.audit import files
from tallymark.agents.audit.check_runs import Checks
from tallymark.agents.audit.claims import claims_in
from tallymark.agents.audit.conversation import Session, Setting
from tallymark.agents.audit.findings import finding_of
from tallymark.agents.audit.settings import setting_for
from tallymark.agents.hooks.events import Event
from tallymark.model.errors import Refusal
from tallymark.model.findings import Finding, Place
from tallymark.model.transcripts import Gap
from tallymark.util.regexes import regex

_TAKEN_BACK = regex(
    r"(?i)\b(?:correction|retract|I was wrong|I (?:never|(?:did|have) ?n[o'’]t(?: actually)?) (?:ran|run|dispatch))"
)


def _session(path: Path, setting: Setting, children: dict[str, Checks]) -> Session:
    try:
        return [one for one in files.read(path, setting, children, lambda _: None) if isinstance(one, Session)][-1]
    except OSError as error:
        raise Refusal(f"the transcript {path} cannot be read: {error.strerror}") from error


def unbacked(event: Event) -> list[Finding]:
    """The transcript may lag, so the last message is the event's. A claim that has since come true is let be."""
    path = Path(event.text("transcript_path")).expanduser()
    setting = setting_for(Path(os.environ.get("CLAUDE_PROJECT_DIR") or event.optional("cwd") or "."))
    folder = path.with_suffix("") / "subagents"
    sources = files.sources([folder]) if folder.is_dir() else []
    session = _session(
        path, setting, {one.child: _session(one.path, setting, {}).checks for one in sources if one.child}
    )
    if not session.turns:
        raise Refusal(f"no turn could be read in {path}")
    end = Place(path.as_posix())
    if session.is_waiting_for_a_call:
        session.see(Gap("a result that is not written yet"), end)
    last = event.optional("last_assistant_message") or ""
    earlier = [] if _TAKEN_BACK.search(last) else session.flagged[session.turn_start :]
    claims = dict.fromkeys(claims_in(last), end) | {
        one.claim: one.place for one in earlier if one.ruling.status == "fail"
    }
    found = (finding_of(one) for claim, place in claims.items() for one in session.judge(claim, place))
    return [one for one in found if one and one.status == "fail"]
