"""Read the receipts of a working tree, and add new ones. Each is a file of its own, so adding one needs no lock."""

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
    """Return the current time as a receipt stores it: in ISO 8601 and UTC, with microseconds."""
    return f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%f}Z"


class ReceiptStore:
    """The receipts, signers and settings of the working tree that contains a folder, as they are on disk."""

    def __init__(self, folder: Path) -> None:
        self.repository = Repository(folder)
        self.git_folder = self.repository.resolve_git_path("tallymark").parent.resolve()  # This worktree's own.
        self.root = self.repository.root.resolve()

    @cached_property
    def shared_git_folder(self) -> Path:
        """The git folder that all linked worktrees have in common."""
        return self.repository.resolve_git_path("config").parent.resolve()

    def read_file(self, path: str) -> bytes | None:
        """Return the bytes of a file, or None if it does not exist. Raise CheckError if it cannot be read."""
        file = self.root / path
        if not os.path.lexists(file):
            return None
        try:
            if file.is_file() and file.stat().st_size <= limits.MAX_FILE_BYTES:
                return file.read_bytes()
            reason = f"it is no plain file of at most {limits.format_mib(limits.MAX_FILE_BYTES)}"
        except OSError as error:
            reason = str(error.strerror)
        raise CheckError(f"{path} cannot be read: {reason}", "fix that, and run the command again", Place(path))

    @cached_property
    def config(self) -> Config:
        """The settings, read from disk without listing the rest of the working tree."""
        config_files = {path: self.read_file(path) for path in (CONFIG_PATH, MISNAMED_CONFIG_FILE)}
        empty_tree = Tree(self.repository, {})
        return read_config(OverlayTree(empty_tree, config_files))

    def load_signers(self) -> list[Signer]:
        """Return the signers, or raise the first error of the signers file."""
        text = decode_text_strictly(SIGNERS_PATH, self.read_file(SIGNERS_PATH) or b"")
        signers, errors = parse_signers(text)
        if errors:
            raise errors[0]
        return signers

    def load_receipts(self, signers: list[Signer] | None = None) -> ReceiptIndex:
        """Read and verify every receipt. The signers are loaded unless they are given."""
        signers = signers or self.load_signers()
        keys = {signer.fingerprint: signer.public_key for signer in signers}
        results: dict[str, Receipt | CheckError] = {}
        for file in (self.root / RECEIPTS_DIR).glob("*.json"):
            path = to_receipt_path(file.stem)
            try:
                results[path] = verify_receipt_file(path, self.read_file(path) or b"", keys)
            except CheckError as error:
                results[path] = error
        return build_receipt_index(results, signers, signer_errors=())

    def reject_symlinks(self, path: str) -> None:
        """Raise CheckError if a path is a symlink, or is below one."""
        if (self.root / path).resolve() != self.root / path:
            message = f"a symlink is in the way of {path}, so git would not keep it"
            raise CheckError(message, "put the thing itself there")


def resolve_receipt_id(receipts: ReceiptIndex, typed_id: str) -> Receipt:
    """Return the verified receipt that a user means by an id or a prefix of it, with or without `receipt:`."""
    digits = typed_id.strip().lower().removeprefix("receipt:")
    if receipt := receipts.find_receipt(digits):
        return receipt
    matching_ids = receipts.find_ids_by_prefix(digits)
    list_hint = "`tallymark receipt list` shows the receipts"
    if len(digits) < MIN_RECEIPT_DIGITS or len(matching_ids) > 1:
        hint = f"give {MIN_RECEIPT_DIGITS} or more digits; {list_hint}"
        raise CheckError(f"`{typed_id}` is too short to name one receipt", hint)
    if matching_ids:
        raise CheckError(f"receipt:{digits} does not verify", "`tallymark receipt verify` says why")
    raise CheckError(f"there is no receipt `{digits}`", list_hint)


class ReceiptWriter:
    """A writer of signed receipts.

    The constructor raises CheckError for anything that would keep it from writing a receipt that verifies. Create it
    before the action that the receipt is for.
    """

    def __init__(self, store: ReceiptStore) -> None:
        self.store = store
        self._key = keyring.load_private_key(store.root)
        self._signers = store.load_signers()
        self._signer_name = self._require_valid_signer().name
        self._prepare_receipts_folder()

    def sign_and_write(self, action: ReceiptAction, parents: Iterable[str] | None = None) -> Receipt:
        """Write the receipt of an action, and return it. By default its parents are the newest receipts."""
        if parents is None:
            parents = self._find_newest_ids()
        header = ReceiptHeader(
            time=format_current_time(),
            signer_name=self._signer_name,
            key_fingerprint=self._key.fingerprint,
            parents=tuple(sorted(parents)),
            nonce=secrets.token_hex(8),
        )
        payload = encode_statement(header, action)
        signature = self._key.sign(build_signing_input(payload))
        data = encode_envelope(Envelope(payload=payload, key_id=header.key_fingerprint, signature=signature))
        if len(data) > limits.MAX_RECEIPT_BYTES:
            limit = limits.format_mib(limits.MAX_RECEIPT_BYTES)
            raise CheckError(f"the receipt would be larger than the limit of {limit}")
        receipt_id = compute_sha256(payload)
        write_atomically(self.store.root / to_receipt_path(receipt_id), data)
        return Receipt(receipt_id, header, action)

    def _require_valid_signer(self) -> Signer:
        """Return the first line of the signers file that lets the key sign at this time, or raise CheckError."""
        key_signers = [signer for signer in self._signers if signer.public_key == self._key.public_key]
        for signer in key_signers:
            if signer.is_valid_at(format_current_time()):
                return signer
        if key_signers:
            reason = "does not let it sign today"
            hint = "see its valid-after and valid-before"
        else:
            reason = "does not have it"
            hint = "run `tallymark receipt keygen` to add it"
        raise CheckError(f"the key {self._key.fingerprint} is not trusted here: {SIGNERS_PATH} {reason}", hint)

    def _prepare_receipts_folder(self) -> None:
        """Create the folder if it is missing, and check that a file can be written to it."""
        self.store.reject_symlinks(RECEIPTS_DIR)
        folder = self.store.root / RECEIPTS_DIR
        try:
            folder.mkdir(exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            message = f"no receipt can be written to {RECEIPTS_DIR}: {error.strerror}"
            raise CheckError(message, "fix that folder") from error

    def _find_newest_ids(self) -> set[str]:
        """Return the ids of the verified receipts that are not yet the parent of another.

        A receipt that does not verify never becomes a parent, so that it can still be deleted.
        """
        verified = self.store.load_receipts(self._signers).verified
        parent_ids = {parent for receipt in verified.values() for parent in receipt.header.parents}
        return verified.keys() - parent_ids
