"""The words by which decisions and proposals are known, in the names of folders, in ids and in headings."""

from tallymark.util.regexes import lazy_regex

# The word in `docs/adr-archive`, `ADR-0012` or `old/decisions`
DECISION_WORD = lazy_regex(r"(?i)(?<![a-z])(?:adrs?|decisions?)(?![a-z])")
# Matches `rfcs`, `proposals` or `keps`, but not `tips`.
PROPOSAL_FOLDER_PATTERN = r"rf[cd]s?|proposals?|enhancements?|(?!tips|zips)[a-z][ei]ps|[kpt]ep|ships"
# Matches `RFC`, `EIP` or `PEP`, but not `STEP`.
PROPOSAL_SERIES_PATTERN = r"RF[CD]|PROPOSAL|(?!STEP|TIP|ZIP)[A-Z]{1,3}[EI]P"
# A section that follows `Motivation` in the usual templates. This matches `drawbacks` or `detailed design`.
PROPOSAL_SECTION_PATTERN = (
    r"proposal|drawbacks|specification|explanation|detailed \w+|non-goals|unresolved questions|prior art"
    r"|(?:rationale and |prior art and )?alternatives(?: considered)?"
)
