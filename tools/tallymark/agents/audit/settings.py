"""What an audit takes from tallymark.yaml. It needs no git repository."""

from collections import Counter
from collections.abc import Iterable
from functools import reduce
from operator import or_
from pathlib import Path

from tallymark.agents.audit.conversation import Setting
from tallymark.agents.audit.dispatch_logs import Evidence
from tallymark.facts.user_patterns import Pattern
from tallymark.model.config import Config
from tallymark.model.errors import Refusal
from tallymark.model.findings import Place
from tallymark.model.paths import SETTINGS
from tallymark.parse.config import MISNAMED, config_of, misnamed


def _config(folder: Path) -> Config:
    """The nearest one, from this folder up to its repository's root."""
    for one in (folder := folder.resolve()), *folder.parents:
        if (one / SETTINGS).is_file():
            return config_of((one / SETTINGS).read_bytes())
        if (one / MISNAMED).is_file():
            raise misnamed()
        if (one / ".git").exists():
            break
    return Config()


def _pattern(text: str, place: Place, timeout: float) -> Pattern:
    try:
        pattern = Pattern(text, timeout)
    except Refusal as refusal:
        raise Refusal(refusal.message, refusal.hint, place) from None
    if "agent" not in pattern.names:
        raise Refusal(f"`{text}` has no group `agent`", r"mark the agent's name, as in `/agent/(?P<agent>\w+)`", place)
    return pattern


def setting_for(folder: Path, receipts: Iterable[Path] = ()) -> Setting:
    config, evidence = _config(folder), Evidence()
    patterns = [_pattern(text, place, config.timeout) for text, place in config.agents.dispatch_commands]
    for path in receipts:
        evidence.add(path)

    def by_command(command: str) -> Counter[str]:
        """Two patterns may match one dispatch."""
        return reduce(or_, (Counter(pattern.agents(command)) for pattern in patterns), Counter[str]())

    return Setting(config.agents.roster or (), lambda command: by_command(command).elements(), evidence)
