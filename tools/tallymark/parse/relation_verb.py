"""One occurrence of a relation's verb in an entry, and the text before it."""

import re
from typing import NamedTuple

from tallymark.model.document import Document
from tallymark.model.entries import Entry
from tallymark.parse.entry_references import EntryReference
from tallymark.syntax.labels import PARTLY_PATTERN, is_everyday_verb
from tallymark.util.regexes import lazy_regex

# The optional emphasis and adverb directly before a verb: `**Partly `.
VERB_PREFIX_PATTERN = rf"(?P<bold>[*_]{{1,3}})?(?:{PARTLY_PATTERN} )?\Z"
# How many characters on each side of a verb are examined.
MAX_CONTEXT_LENGTH = 200
# All text up to the start of its last clause: `It broke; we fixed it. `.
_EARLIER_CLAUSES = lazy_regex(r"(?s).*(?:[.;!?·•|][*_]*+\s|[(\[]|[–—] |\n\n)")


class RelationVerb(NamedTuple):
    """One occurrence of a verb such as "supersedes" or "amended by" in an entry."""

    document: Document
    entry: Entry
    match: re.Match[str]  # A match of RELATION_VERB_OR_IMPERATIVE.
    end: int  # The offset after the verb and any aside or colon that follows it.
    text_end: int  # The end of the block or field value that contains the verb.
    has_colon: bool
    has_remark: bool  # Whether a remark such as `, for the cloud,` follows it.
    references: list[EntryReference]  # The list of ids that directly follows the verb.

    @property
    def start(self) -> int:
        """The offset of the verb's first letter."""
        return self.match.start()

    @property
    def is_forward(self) -> bool:
        """Whether the verb is active, as "supersedes" is and "superseded by" is not."""
        return self.match["forward"] is not None

    @property
    def is_imperative(self) -> bool:
        """Whether the verb has no ending, as in "Amend D2"."""
        return self.match["imperative"] is not None

    @property
    def is_everyday(self) -> bool:
        """Whether the verb is also common in ordinary prose, as "replaces" is."""
        return is_everyday_verb(self.match[0])

    @property
    def is_unambiguous(self) -> bool:
        """Whether the verb is clearly about entries. An everyday verb is so only if ids directly follow it."""
        return bool(self.references) or not self.is_everyday

    @property
    def is_capitalized(self) -> bool:
        """Whether the verb starts with a capital letter."""
        return self.match[0][0].isupper()

    def get_preceding_text(self, start: int) -> str:
        """Return the prose from an offset up to the verb. Text that is too far back to matter becomes one `x`."""
        if self.start - start > MAX_CONTEXT_LENGTH:
            return "x" + self.document.prose[self.start - MAX_CONTEXT_LENGTH : self.start]
        return self.document.prose[start : self.start]


def find_clause_start(verb: RelationVerb, text_start: int) -> int:
    """Return where the clause that contains a verb starts."""
    earliest = max(text_start, verb.start - MAX_CONTEXT_LENGTH)
    earlier_clauses = _EARLIER_CLAUSES.match(verb.document.prose, earliest, verb.start)
    return earlier_clauses.end() if earlier_clauses else earliest
