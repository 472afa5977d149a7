"""`receipt keygen`: a key for this user, and its line among a repository's signers."""

import re
from collections.abc import Iterator

from tallymark.agents.receipts import keyring
from tallymark.agents.receipts.store import ReceiptStore
from tallymark.edit.changes import detect_line_ending, write_atomically
from tallymark.git.client import Git
from tallymark.model.paths import SIGNERS_PATH, TALLYMARK_DIR
from tallymark.model.receipts import to_receipt_path
from tallymark.signing.signers import format_signer_line


def register_signer(store: ReceiptStore, name: str | None) -> Iterator[str]:
    """Says what it does, a sentence to a line."""
    store.reject_symlinks(SIGNERS_PATH)
    signers, is_new = store.load_signers(), keyring.generate_key_if_missing(store.root)
    key = keyring.load_private_key(store.root)
    yield f"wrote a private key to {key.origin}; keep it to yourself" if is_new else f"using the key in {key.origin}"
    if known := next((signer for signer in signers if signer.public_key == key.public_key), None):
        yield f"{SIGNERS_PATH} already has {key.fingerprint}, as {known.name}"
    else:
        email = store.repository.git.run_lines("config", "user.email", ok_codes=(0, 1))
        name = re.sub(r'[\s",#]+', "-", name or "".join(email[:1])).strip("-") or "unnamed"
        before = store.read_file(SIGNERS_PATH) or b""
        gap = detect_line_ending(before) if before and not before.endswith((b"\n", b"\r")) else b""
        write_atomically(
            store.root / SIGNERS_PATH,
            before + gap + format_signer_line(name, key.public_key).encode() + detect_line_ending(before),
        )
        yield f"added {key.fingerprint} to {SIGNERS_PATH}, as {name}; commit that file"
    yield from warn_if_receipts_ignored(store)


def warn_if_receipts_ignored(store: ReceiptStore) -> Iterator[str]:
    git = Git(store.root, env={"GIT_LITERAL_PATHSPECS": "0"})  # check-ignore refuses that setting.
    if rule := git.run_lines("check-ignore", "--", SIGNERS_PATH, to_receipt_path("0" * 64), ok_codes=(0, 1)):
        what = SIGNERS_PATH if SIGNERS_PATH in rule else "receipts"
        yield f"git ignores {what}, so no reader would have them; let .gitignore admit {TALLYMARK_DIR}/"
