"""Load an audit's settings from tallymark.yaml. This needs no git repository."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from tallymark.agents.audit.conversation import AuditSettings
from tallymark.agents.audit.external_evidence import ExternalEvidence
from tallymark.facts.user_patterns import UserPattern
from tallymark.model.config import Config
from tallymark.model.errors import CheckError
from tallymark.model.findings import Place
from tallymark.model.paths import CONFIG_PATH
from tallymark.parse.config import MISNAMED_CONFIG_FILE, make_misnamed_config_error, parse_config


def load_audit_settings(folder: Path, receipts: Iterable[Path] = ()) -> AuditSettings:
    """Return the settings that apply in a folder, with the evidence from the given receipts and dispatch logs."""
    config = _load_nearest_config(folder)
    patterns = [
        _compile_dispatch_pattern(text, place, config.timeout) for text, place in config.agents.dispatch_commands
    ]
    evidence = ExternalEvidence()
    for path in receipts:
        evidence.load_path(path)

    def find_dispatched_agents(command: str) -> Iterable[str]:
        agents = Counter[str]()
        for pattern in patterns:
            # Two patterns may match the same dispatch, so take the higher count and not the sum.
            agents |= Counter(pattern.find_agent_names(command))
        return agents.elements()

    return AuditSettings(
        roster=config.agents.roster or (), find_dispatched_agents=find_dispatched_agents, evidence=evidence
    )


def _load_nearest_config(start_folder: Path) -> Config:
    """Return the first config from this folder up to its repository's root, or the defaults if there is none."""
    start_folder = start_folder.resolve()
    for folder in (start_folder, *start_folder.parents):
        if (folder / CONFIG_PATH).is_file():
            return parse_config((folder / CONFIG_PATH).read_bytes())
        if (folder / MISNAMED_CONFIG_FILE).is_file():
            raise make_misnamed_config_error()
        if (folder / ".git").exists():
            break
    return Config()


def _compile_dispatch_pattern(text: str, place: Place, timeout: float) -> UserPattern:
    """Compile a pattern of `dispatch-commands`. Any error points at its place in the config."""
    try:
        pattern = UserPattern(text, timeout)
    except CheckError as error:
        raise CheckError(error.message, error.hint, place) from None
    if "agent" not in pattern.named_groups:
        hint = r"mark the agent's name, as in `/agent/(?P<agent>\w+)`"
        raise CheckError(f"`{text}` has no group `agent`", hint, place)
    return pattern
