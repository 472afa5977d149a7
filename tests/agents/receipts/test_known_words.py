"""A receipt stores no word that the repository lacks, and one that leaked can be withdrawn."""

import pytest

from kit import TOKEN, brief
from receipting import file_of, listed, payloads, proved, run, standings

SECRET = "madeUp4711"


@pytest.mark.parametrize(
    "words",
    [
        f"secret set X --body {SECRET}",
        f"run -e DB_PW={SECRET} image",
        f"-p{SECRET}",
        f"--from-literal=db={SECRET}",
        f"https://hooks.invalid/{SECRET}",
        f"{SECRET}/../LEDGER.md",
        f"-d {{pw:{SECRET}}}",
    ],
)
def test_an_unknown_word_is_masked(keyed, words):
    said = keyed.call("receipt", "run", "--", "true", *words.split())
    assert SECRET not in payloads(keyed) + said.out


@pytest.mark.parametrize("script", [f"PW={SECRET} true", f"echo '{SECRET} a' >/dev/null", f"true $(echo {SECRET})"])
def test_scripts_read_backs_and_expected_texts_are_masked_too(keyed, script):
    run(keyed, "--read-back", f"{script}; echo {SECRET}", "--expect", SECRET, "--", "sh", "-c", script)
    assert SECRET not in payloads(keyed)


def test_what_the_repository_has_is_kept_and_printed(keyed):
    keyed.put("untracked.txt", "hidden")
    said = keyed.call("receipt", "run", "--", "true", "src/a.py", "--of=prices", "-x", "cache", "cach", "hidden")
    assert listed(keyed)[0]["command"] == ["true", "src/a.py", "--of=prices", "-x", "cache", "[masked]", "[masked]"]
    assert said.out.startswith("stored as: true src/a.py --of=prices -x cache '[masked]' '[masked]'\n")


def test_keep_arguments_still_masks_what_is_known_to_be_secret(keyed):
    run(keyed, "--keep-arguments", "--", "true", "europe", "--password", SECRET, TOKEN)
    assert listed(keyed)[0]["command"] == ["true", "europe", "--password", "[masked]", "[masked]"]


def test_a_published_receipt_with_a_child_can_be_withdrawn(keyed):
    leaking = run(keyed, "--keep-arguments", "--", "true", SECRET)
    proved(keyed)
    keyed.add(f"It ran: {leaking}.", "README.md").push()
    keyed.call("receipt", "withdraw", leaking, "--because", "it held a password")
    assert brief(keyed.published()) == []
    assert (SECRET in payloads(keyed), len(standings(keyed))) == (False, 2)
    keyed.call("receipt", "verify")
    keyed.git("checkout", "HEAD~", "--", file_of(keyed, leaking))
    assert brief(keyed.published()) == ["fail receipt"]


def test_a_withdrawn_receipt_supports_no_verdict(keyed):
    cited = proved(keyed)
    keyed.add(f"### F3. It runs\n**Status:** verified\n**Basis:** consumer\n**Evidence:** {cited}")
    assert brief(keyed.published()) == []
    keyed.call("receipt", "withdraw", cited, "--because", "it leaked")
    assert keyed.published().verdict == "fails"
