"""A verb may have a letter that a case-insensitive regex takes for an ASCII one, but that `str.lower` does not."""

import pytest

from tallymark.model.options import Options
from tallymark.session.snapshots import open_snapshots
from tallymark.syntax.labels import RELATION_VERB, get_verb_relation, is_everyday_verb


@pytest.mark.parametrize(
    ("verb", "relation"),
    [("revıses", "amends"), ("refıned by", "amends"), ("REVİSES", "amends"), ("obſoletes", "supersedes")],
)
def test_a_verb_with_a_variant_letter_means_what_the_plain_verb_does(verb, relation):
    assert RELATION_VERB.fullmatch(verb)
    assert get_verb_relation(verb) == relation
    assert is_everyday_verb(verb)


def test_a_yaml_key_with_a_dotless_i_is_read_as_a_relation(repo):
    repo.put("LEDGER.md", "### E1. First\n\nText.\n\n### E2. Second\n\n```yaml\nrevıses: E1\n```\n")
    with open_snapshots(repo.path, Options()) as snapshots:
        ends = snapshots.subject.record.relation_ends
    assert [(end.item_id, end.relation, end.other_id) for end in ends] == [("E2", "amends", "E1")]
