"""A working tree's receipts as they are on disk, and adding one. Each is a file of its own, so that takes no lock."""

import os
import secrets
import tempfile
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from tallymark.agents.receipts import keyring
from tallymark.edit.changes import write_atomically
from tallymark.git.overlay_tree import OverlayTree
from tallymark.git.repository import Repository
from tallymark.git.tree import Tree
from tallymark.model import limits
from tallymark.model.config import Config
from tallymark.model.errors import CheckError
from tallymark.model.findings import Place
from tallymark.model.paths import CONFIG_PATH, RECEIPTS_DIR, SIGNERS_PATH
from tallymark.model.receipts import (
    MIN_RECEIPT_DIGITS,
    Receipt,
    ReceiptAction,
    ReceiptHeader,
    ReceiptIndex,
    Signer,
    to_receipt_path,
)
from tallymark.parse.config import MISNAMED_CONFIG_FILE, read_config
from tallymark.parse.files import decode_text_strictly
from tallymark.signing.envelopes import Envelope, build_signing_input, encode_envelope
from tallymark.signing.signers import parse_signers
from tallymark.signing.statements import encode_statement
from tallymark.signing.verification import build_receipt_index, verify_receipt_file
from tallymark.util.digests import compute_sha256


def format_current_time() -> str:
    return f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%f}Z"


class ReceiptStore:
    def __init__(self, folder: Path) -> None:
        self.repository = Repository(folder)
        self.git_folder = self.repository.resolve_git_path("tallymark").parent.resolve()
        self.root = self.repository.root.resolve()

    @cached_property
    def shared_git_folder(self) -> Path:
        """The one that linked worktrees have in common."""
        return self.repository.resolve_git_path("config").parent.resolve()

    def read_file(self, path: str) -> bytes | None:
        """None if nothing is there."""
        file = self.root / path
        if not os.path.lexists(file):
            return None
        try:
            if file.is_file() and file.stat().st_size <= limits.MAX_FILE_BYTES:
                return file.read_bytes()
            why = f"it is no plain file of at most {limits.format_mib(limits.MAX_FILE_BYTES)}"
        except OSError as error:
            why = str(error.strerror)
        raise CheckError(f"{path} cannot be read: {why}", "fix that, and run the command again", Place(path))

    @cached_property
    def config(self) -> Config:
        return read_config(
            OverlayTree(
                Tree(self.repository, {}), {name: self.read_file(name) for name in (CONFIG_PATH, MISNAMED_CONFIG_FILE)}
            )
        )

    def load_signers(self) -> list[Signer]:
        signers, faults = parse_signers(decode_text_strictly(SIGNERS_PATH, self.read_file(SIGNERS_PATH) or b""))
        if faults:
            raise faults[0]
        return signers

    def load_receipts(self, signers: list[Signer] | None = None) -> ReceiptIndex:
        signers = signers or self.load_signers()
        keys, files = {signer.fingerprint: signer.public_key for signer in signers}, dict[str, Receipt | CheckError]()
        for path in (to_receipt_path(file.stem) for file in (self.root / RECEIPTS_DIR).glob("*.json")):
            try:
                files[path] = verify_receipt_file(path, self.read_file(path) or b"", keys)
            except CheckError as refusal:
                files[path] = refusal
        return build_receipt_index(files, signers, ())

    def reject_symlinks(self, path: str) -> None:
        if (self.root / path).resolve() != self.root / path:
            raise CheckError(
                f"a symlink is in the way of {path}, so git would not keep it", "put the thing itself there"
            )


def resolve_receipt_id(receipts: ReceiptIndex, typed: str) -> Receipt:
    """The receipt that a user means by an id, with or without `receipt:`."""
    digits = typed.strip().lower().removeprefix("receipt:")
    if receipt := receipts.find_receipt(digits):
        return receipt
    found, hint = receipts.find_ids_by_prefix(digits), "`tallymark receipt list` shows the receipts"
    if len(digits) < MIN_RECEIPT_DIGITS or found[1:]:
        raise CheckError(
            f"`{typed}` is too short to name one receipt", f"give {MIN_RECEIPT_DIGITS} or more digits; {hint}"
        )
    if found:
        raise CheckError(f"receipt:{digits} does not verify", "`tallymark receipt verify` says why")
    raise CheckError(f"there is no receipt `{digits}`", hint)


class ReceiptWriter:
    """It refuses at once whatever would keep it from writing a receipt that verifies, so before anything is run."""

    def __init__(self, store: ReceiptStore) -> None:
        self.store, self._key, self._signers = store, keyring.load_private_key(store.root), store.load_signers()
        own = [signer for signer in self._signers if signer.public_key == self._key.public_key]
        if not (valid := [signer for signer in own if signer.is_valid_at(format_current_time())]):
            why = "does not let it sign today" if own else "does not have it"
            hint = "see its valid-after and valid-before" if own else "run `tallymark receipt keygen` to add it"
            raise CheckError(f"the key {self._key.fingerprint} is not trusted here: {SIGNERS_PATH} {why}", hint)
        self._name = valid[0].name
        store.reject_symlinks(RECEIPTS_DIR)
        try:
            (store.root / RECEIPTS_DIR).mkdir(exist_ok=True)
            tempfile.TemporaryFile(dir=store.root / RECEIPTS_DIR).close()
        except OSError as error:
            raise CheckError(
                f"no receipt can be written to {RECEIPTS_DIR}: {error.strerror}", "fix that folder"
            ) from error

    def _newest(self) -> set[str]:
        """The receipts that none names yet. One that does not verify must stay free to be deleted."""
        earlier = self.store.load_receipts(self._signers).verified
        return earlier.keys() - {parent for receipt in earlier.values() for parent in receipt.header.parents}

    def sign_and_write(self, act: ReceiptAction, parents: Iterable[str] | None = None) -> Receipt:
        parents = tuple(sorted(self._newest() if parents is None else parents))
        header = ReceiptHeader(format_current_time(), self._name, self._key.fingerprint, parents, secrets.token_hex(8))
        payload = encode_statement(header, act)
        data = encode_envelope(Envelope(payload, header.key_fingerprint, self._key.sign(build_signing_input(payload))))
        if len(data) > limits.MAX_RECEIPT_BYTES:
            raise CheckError(
                f"the receipt would be larger than the limit of {limits.format_mib(limits.MAX_RECEIPT_BYTES)}"
            )
        write_atomically(self.store.root / to_receipt_path(id := compute_sha256(payload)), data)
        return Receipt(id, header, act)
