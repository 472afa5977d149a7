"""`receipt keygen`: a key for this user, and its line among a repository's signers."""

import re
from collections.abc import Iterator

from tallymark.agents.receipts import keyring
from tallymark.agents.receipts.store import Store
from tallymark.edit.changes import line_end, write
from tallymark.git.client import Git
from tallymark.model.paths import HOME, SIGNERS
from tallymark.model.receipts import path_of
from tallymark.signing.signers import line_for


def enrol(store: Store, name: str | None) -> Iterator[str]:
    """Says what it does, a sentence to a line."""
    store.require_inside(SIGNERS)
    signers, is_new = store.signers(), keyring.generate(store.root)
    key = keyring.load(store.root)
    yield f"wrote a private key to {key.origin}; keep it to yourself" if is_new else f"using the key in {key.origin}"
    if known := next((signer for signer in signers if signer.key == key.public), None):
        yield f"{SIGNERS} already has {key.fingerprint}, as {known.name}"
    else:
        email = store.repository.git.lines("config", "user.email", allow=(0, 1))
        name = re.sub(r'[\s",#]+', "-", name or "".join(email[:1])).strip("-") or "unnamed"
        before = store.contents(SIGNERS) or b""
        gap = line_end(before) if before and not before.endswith((b"\n", b"\r")) else b""
        write(store.root / SIGNERS, before + gap + line_for(name, key.public).encode() + line_end(before))
        yield f"added {key.fingerprint} to {SIGNERS}, as {name}; commit that file"
    yield from ignored(store)


def ignored(store: Store) -> Iterator[str]:
    git = Git(store.root, env={"GIT_LITERAL_PATHSPECS": "0"})  # check-ignore refuses that setting.
    if rule := git.lines("check-ignore", "--", SIGNERS, path_of("0" * 64), allow=(0, 1)):
        what = SIGNERS if SIGNERS in rule else "receipts"
        yield f"git ignores {what}, so no reader would have them; let .gitignore admit {HOME}/"
