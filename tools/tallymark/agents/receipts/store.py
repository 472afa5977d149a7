"""A working tree's receipts as they are on disk, and adding one. Each is a file of its own, so that takes no lock."""

import os
import secrets
import tempfile
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from tallymark.agents.receipts import keyring
from tallymark.edit.changes import write
from tallymark.git.overlay_tree import DraftTree
from tallymark.git.repository import Repository
from tallymark.git.tree import Tree
from tallymark.model import limits
from tallymark.model.config import Config
from tallymark.model.errors import Refusal
from tallymark.model.findings import Place
from tallymark.model.paths import RECEIPTS, SETTINGS, SIGNERS
from tallymark.model.receipts import SHORTEST, Act, Header, Receipt, Receipts, Signer, path_of
from tallymark.parse.config import MISNAMED, read_config
from tallymark.parse.files import strict_text
from tallymark.signing.envelopes import Envelope, packed, signed_bytes
from tallymark.signing.signers import read_signers
from tallymark.signing.statements import payload_of
from tallymark.signing.verification import opened, trusted
from tallymark.system.processes import without_hook_variables
from tallymark.util.digests import digest


def now() -> str:
    return f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%f}Z"


class Store:
    def __init__(self, folder: Path) -> None:
        with without_hook_variables():
            self.repository = Repository(folder)
            self.git_folder = self.repository.git_path("tallymark").parent.resolve()
        self.root = self.repository.root.resolve()

    @cached_property
    def shared_git_folder(self) -> Path:
        """The one that linked worktrees have in common."""
        with without_hook_variables():
            return self.repository.git_path("config").parent.resolve()

    def contents(self, path: str) -> bytes | None:
        """None if nothing is there."""
        file = self.root / path
        if not os.path.lexists(file):
            return None
        try:
            if file.is_file() and file.stat().st_size <= limits.FILE_BYTES:
                return file.read_bytes()
            why = f"it is no plain file of at most {limits.in_mib(limits.FILE_BYTES)}"
        except OSError as error:
            why = str(error.strerror)
        raise Refusal(f"{path} cannot be read: {why}", "mend that, and run the command again", Place(path))

    @cached_property
    def config(self) -> Config:
        return read_config(
            DraftTree(Tree(self.repository, {}), {name: self.contents(name) for name in (SETTINGS, MISNAMED)})
        )

    def signers(self) -> list[Signer]:
        signers, faults = read_signers(strict_text(SIGNERS, self.contents(SIGNERS) or b""))
        if faults:
            raise faults[0]
        return signers

    def receipts(self, signers: list[Signer] | None = None) -> Receipts:
        signers = signers or self.signers()
        keys, files = {signer.fingerprint: signer.key for signer in signers}, dict[str, Receipt | Refusal]()
        for path in (path_of(file.stem) for file in (self.root / RECEIPTS).glob("*.json")):
            try:
                files[path] = opened(path, self.contents(path) or b"", keys)
            except Refusal as refusal:
                files[path] = refusal
        return trusted(files, signers, ())

    def require_inside(self, path: str) -> None:
        if (self.root / path).resolve() != self.root / path:
            raise Refusal(f"a symlink is in the way of {path}, so git would not keep it", "put the thing itself there")


def named(receipts: Receipts, typed: str) -> Receipt:
    """The receipt that a user means by an id, with or without `receipt:`."""
    digits = typed.strip().lower().removeprefix("receipt:")
    if receipt := receipts.named(digits):
        return receipt
    found, hint = receipts.starting(digits), "`tallymark receipt list` shows the receipts"
    if len(digits) < SHORTEST or found[1:]:
        raise Refusal(f"`{typed}` is too short to name one receipt", f"give {SHORTEST} or more digits; {hint}")
    if found:
        raise Refusal(f"receipt:{digits} does not verify", "`tallymark receipt verify` says why")
    raise Refusal(f"there is no receipt `{digits}`", hint)


class Notary:
    """It refuses at once whatever would keep it from writing a receipt that verifies, so before anything is run."""

    def __init__(self, store: Store) -> None:
        self.store, self._key, self._signers = store, keyring.load(store.root), store.signers()
        own = [signer for signer in self._signers if signer.key == self._key.public]
        if not (valid := [signer for signer in own if signer.covers(now())]):
            why = "does not let it sign today" if own else "does not have it"
            hint = "see its valid-after and valid-before" if own else "run `tallymark receipt keygen` to add it"
            raise Refusal(f"the key {self._key.fingerprint} is not trusted here: {SIGNERS} {why}", hint)
        self._name = valid[0].name
        store.require_inside(RECEIPTS)
        try:
            (store.root / RECEIPTS).mkdir(exist_ok=True)
            tempfile.TemporaryFile(dir=store.root / RECEIPTS).close()
        except OSError as error:
            raise Refusal(f"no receipt can be written to {RECEIPTS}: {error.strerror}", "mend that folder") from error

    def _newest(self) -> set[str]:
        """The receipts that none names yet. One that does not verify must stay free to be deleted."""
        earlier = self.store.receipts(self._signers).sound
        return earlier.keys() - {parent for receipt in earlier.values() for parent in receipt.header.parents}

    def sign(self, act: Act, parents: Iterable[str] | None = None) -> Receipt:
        parents = tuple(sorted(self._newest() if parents is None else parents))
        header = Header(now(), self._name, self._key.fingerprint, parents, secrets.token_hex(8))
        payload = payload_of(header, act)
        data = packed(Envelope(payload, header.key, self._key.sign(signed_bytes(payload))))
        if len(data) > limits.RECEIPT_BYTES:
            raise Refusal(f"the receipt would be larger than the limit of {limits.in_mib(limits.RECEIPT_BYTES)}")
        write(self.store.root / path_of(id := digest(payload)), data)
        return Receipt(id, header, act)
