"""What an audit takes from tallymark.yaml. It needs no git repository."""

from collections import Counter
from collections.abc import Iterable
from functools import reduce
from operator import or_
from pathlib import Path

from tallymark.agents.audit.conversation import AuditSettings
from tallymark.agents.audit.external_evidence import ExternalEvidence
from tallymark.facts.user_patterns import UserPattern
from tallymark.model.config import Config
from tallymark.model.errors import CheckError
from tallymark.model.findings import Place
from tallymark.model.paths import CONFIG_PATH
from tallymark.parse.config import MISNAMED_CONFIG_FILE, make_misnamed_config_error, parse_config


def _config(folder: Path) -> Config:
    """The nearest one, from this folder up to its repository's root."""
    for one in (folder := folder.resolve()), *folder.parents:
        if (one / CONFIG_PATH).is_file():
            return parse_config((one / CONFIG_PATH).read_bytes())
        if (one / MISNAMED_CONFIG_FILE).is_file():
            raise make_misnamed_config_error()
        if (one / ".git").exists():
            break
    return Config()


def _pattern(text: str, place: Place, timeout: float) -> UserPattern:
    try:
        pattern = UserPattern(text, timeout)
    except CheckError as refusal:
        raise CheckError(refusal.message, refusal.hint, place) from None
    if "agent" not in pattern.named_groups:
        raise CheckError(
            f"`{text}` has no group `agent`", r"mark the agent's name, as in `/agent/(?P<agent>\w+)`", place
        )
    return pattern


def load_audit_settings(folder: Path, receipts: Iterable[Path] = ()) -> AuditSettings:
    config, evidence = _config(folder), ExternalEvidence()
    patterns = [_pattern(text, place, config.timeout) for text, place in config.agents.dispatch_commands]
    for path in receipts:
        evidence.load_path(path)

    def by_command(command: str) -> Counter[str]:
        """Two patterns may match one dispatch."""
        return reduce(or_, (Counter(pattern.find_agent_names(command)) for pattern in patterns), Counter[str]())

    return AuditSettings(config.agents.roster or (), lambda command: by_command(command).elements(), evidence)
