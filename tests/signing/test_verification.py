import hashlib
import json
import random
import shutil
import sys
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from securesystemslib.dsse import Envelope
from securesystemslib.exceptions import VerificationError
from securesystemslib.signer import SSlibKey

from receipting import FOLDER, file_of, listed, payload, proved, run, writes
from tallymark.agents.receipts import keyring
from tallymark.model.receipts import Receipt
from tallymark.signing import ed25519, envelopes
from tallymark.signing.signers import parse_signers
from tallymark.signing.verification import verify_receipt_file


def signer(repo):
    ((one,), _) = parse_signers(repo.read(".tallymark/signers"))
    return one


def test_securesystemslib_verifies_each_kind(harness):
    repo = harness.repo
    repo.call("receipt", "undo", run(repo, "--changes", "o", "--undoable", *writes("o", "é")))
    harness.review()
    key = SSlibKey.from_crypto(
        Ed25519PublicKey.from_public_bytes(signer(repo).public_key), keyid=signer(repo).fingerprint
    )
    kinds = set()
    for file in (repo.path / FOLDER).iterdir():
        envelope = Envelope.from_dict(json.loads(file.read_bytes()))
        assert list(envelope.verify([key], 1)) == [key.keyid]
        statement = json.loads(envelope.payload)
        assert (envelope.payload_type, statement["_type"]) == (
            "application/vnd.in-toto+json",
            "https://in-toto.io/Statement/v1",
        )
        assert {len(one["digest"]["sha256"]) for one in statement["subject"]} == {64}
        kinds.add(statement["predicateType"])
        envelope.payload += b" "
        with pytest.raises(VerificationError):
            envelope.verify([key], 1)
    assert len(kinds) == 4


def test_every_changed_byte_fails(keyed):
    file = file_of(keyed, proved(keyed))
    good, path, keys = file.read_bytes(), f"{FOLDER}/{file.name}", {signer(keyed).fingerprint: signer(keyed).public_key}
    assert isinstance(verify_receipt_file(path, good, keys), Receipt)
    for at, byte in enumerate(good):
        flipped = [bytes([byte ^ 1 << bit]) for bit in range(8)]
        for other in {*flipped, b"", b" ", b"\r", b" " + bytes([byte])} - {bytes([byte])}:
            assert not isinstance(verify_receipt_file(path, good[:at] + other + good[at + 1 :], keys), Receipt), (
                at,
                other,
            )
    for at in random.Random(1).sample(range(len(good)), 5):
        file.write_bytes(good[:at] + bytes([good[at] ^ 1]) + good[at + 1 :])
        assert "does not verify" in keyed.call("receipt", "verify", exit=1).out
        assert "1 more did not verify" in keyed.call("receipt", "list", exit=1).err


def test_both_libraries_agree():
    chance = random.Random(2)
    private = Ed25519PrivateKey.from_private_bytes(chance.randbytes(32))
    public, message = private.public_key().public_bytes_raw(), chance.randbytes(300)
    good = private.sign(message)
    order = 2**252 + 27742317777372353535851937790883648493
    malleated = good[:32] + (int.from_bytes(good[32:], "little") + order).to_bytes(32, "little")
    bad = [good[:at] + bytes([good[at] ^ 1 << chance.randrange(8)]) + good[at + 1 :] for at in range(64)]
    for verify in ed25519.build_cryptography_verifier(public), ed25519.build_ecdsa_verifier(public):
        assert verify(good, message)
        assert not verify(good, message + b"!")
        assert not any(verify(one, message) for one in [*bad, malleated, b"", good + b"\0", good[:-1]])
    for key in (chance.randbytes(32) for _ in range(8)):
        assert not ed25519.build_cryptography_verifier(key)(good, message)
        assert not ed25519.build_ecdsa_verifier(key)(good, message)


def test_the_bundle_verifies_with_nothing_installed(started):
    started.call("receipt", "keygen")
    file = file_of(started, proved(started))
    started.push()
    assert started.door().returncode == 0
    assert "needs the package cryptography" in started.door("receipt", "run", "--", sys.executable, "-V").stderr
    envelope = json.loads(file.read_bytes())
    signature = envelope["signatures"][0]["sig"]
    file.write_bytes(
        file.read_bytes().replace(signature.encode(), (signature[1::-1] + "AAAA" + signature[6:]).encode())
    )
    done = started.door("receipt", "verify")
    assert (done.returncode, "its signature is wrong" in done.stdout) == (1, True)


def test_a_checkout_with_crlf_verifies(keyed, forge):
    proved(keyed), keyed.push()
    reader = forge.clone("log", "--config", "core.autocrlf=true")
    assert "\r\n" in reader.read(".tallymark/signers")
    reader.call("receipt", "verify")


def test_a_formatter_is_named_as_the_cause(keyed):
    file = file_of(keyed, proved(keyed))
    file.write_text(json.dumps(json.loads(file.read_bytes()), indent=2), "utf-8")
    assert "formatter" in keyed.call("receipt", "verify", exit=1).out


def test_a_missing_parent_and_a_renamed_file(keyed):
    first, _ = file_of(keyed, proved(keyed)), proved(keyed)
    commit = keyed.commit()
    first.rename(first.with_stem("0" * 64))
    out = keyed.call("receipt", "verify", exit=1).out
    assert "is missing" in out
    assert "its name is not the digest" in out
    assert keyed.json("receipt", "verify", "--rev", commit)["checked"]["receipts"] == 2


def test_no_receipt_is_no_pass(keyed):
    assert "nothing was verified" in keyed.call("receipt", "verify", exit=1).out


def test_two_branches_merge_and_the_next_receipt_names_both(keyed):
    proved(keyed), keyed.commit()
    keyed.git("checkout", "-b", "side")
    theirs, _ = proved(keyed), keyed.commit()
    keyed.git("checkout", "main")
    ours, _ = proved(keyed), keyed.commit()
    keyed.git("merge", "side")
    proved(keyed), keyed.call("receipt", "verify")
    assert listed(keyed)[-1]["parents"] == sorted([theirs[8:], ours[8:]])


@pytest.mark.parametrize(
    ("line", "exit"),
    [
        ("\ufeff# ours\r\n\r\n  {name}\t{key} a comment  \r\n", 0),
        ('"Ada Lovelace" namespaces="git,tallymark" {key}', 0),
        ('{name} valid-after="20200101",valid-before=29990101Z {key}', 0),
        ("x ssh-rsa AAAAB3NzaC1yc2EAAAADAQABAAAB\n{name} {key}", 0),
        ("# {name} {key}", 1),
        ('{name} namespaces="git" {key}', 1),
        ("{name} cert-authority {key}", 1),
        ("{name} valid-before=20200101 {key}", 1),
        ("{name} valid-after=tomorrow {key}", 1),
        ("{key}", 1),
        ("{name} {key}\n=======\n", 1),
        ("{name} {key}\nx ssh-ed25519 AAAAC3Nz", 1),
    ],
)
def test_the_signers_file(keyed, line, exit):
    proved(keyed)
    name, key = keyed.read(".tallymark/signers").strip().split(" ", 1)
    keyed.put(".tallymark/signers", line.format(name=name, key=key)).call("receipt", "verify", exit=exit)


def test_receipts_of_format_1_still_open(repo):
    shutil.copytree(Path(__file__).with_name("format-1"), repo.path / ".tallymark")
    assert repo.json("receipt", "verify")["checked"]["receipts"] == 5
    found = [(one["kind"], one["standing"]) for one in listed(repo)]
    assert found == [
        ("run", "undone"),
        ("undo", "held"),
        ("run", "failed"),
        ("dispatch-request", "requested"),
        ("dispatch-outcome", "completed"),
    ]


def test_a_receipt_of_a_later_kind_is_no_pass(keyed):
    file = file_of(keyed, proved(keyed))
    later, key = payload(file).replace(b"tallymark:run:1", b"tallymark:run:2"), keyring.load_private_key(keyed.path)
    signed = envelopes.Envelope(later, key.fingerprint, key.sign(envelopes.build_signing_input(later)))
    file.rename(file.with_stem(hashlib.sha256(later).hexdigest())).write_bytes(envelopes.encode_envelope(signed))
    assert "upgrade tallymark" in keyed.call("receipt", "verify", exit=2).out
