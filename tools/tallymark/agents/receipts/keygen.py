"""`receipt keygen`, which creates a key for this user and adds it to the repository's signers file."""

from collections.abc import Iterator

from tallymark.agents.receipts import keyring
from tallymark.agents.receipts.store import ReceiptStore
from tallymark.edit.changes import detect_line_ending, write_atomically
from tallymark.git.client import Git
from tallymark.model.paths import SIGNERS_PATH, TALLYMARK_DIR
from tallymark.model.receipts import to_receipt_path
from tallymark.signing.signers import format_signer_line
from tallymark.util.regexes import lazy_regex

# Characters that have a meaning in the signers file, such as the `, ` of `Lovelace, Ada`.
_UNSAFE_NAME_CHARACTERS = lazy_regex(r'[\s",#]+')


def register_signer(store: ReceiptStore, name: str | None) -> Iterator[str]:
    """Create a key if there is none, add it to the signers file if it is not there, and yield the lines to print."""
    store.reject_symlinks(SIGNERS_PATH)
    signers = store.load_signers()
    is_new_key = keyring.generate_key_if_missing(store.root)
    key = keyring.load_private_key(store.root)
    if is_new_key:
        yield f"wrote a private key to {key.origin}; keep it to yourself"
    else:
        yield f"using the key in {key.origin}"
    existing_signer = next((signer for signer in signers if signer.public_key == key.public_key), None)
    if existing_signer:
        yield f"{SIGNERS_PATH} already has {key.fingerprint}, as {existing_signer.name}"
    else:
        signer_name = _choose_signer_name(store, name)
        _append_to_signers_file(store, format_signer_line(signer_name, key.public_key))
        yield f"added {key.fingerprint} to {SIGNERS_PATH}, as {signer_name}; commit that file"
    yield from warn_if_receipts_ignored(store)


def _choose_signer_name(store: ReceiptStore, name: str | None) -> str:
    """Return the given name, or else the user's email address in git, in a form that the signers file can hold."""
    email_lines = store.repository.git.run_lines("config", "user.email", ok_codes=(0, 1))
    email = email_lines[0] if email_lines else ""
    return _UNSAFE_NAME_CHARACTERS.sub("-", name or email).strip("-") or "unnamed"


def _append_to_signers_file(store: ReceiptStore, line: str) -> None:
    contents = store.read_file(SIGNERS_PATH) or b""
    line_ending = detect_line_ending(contents)
    if contents and not contents.endswith((b"\n", b"\r")):
        contents += line_ending
    write_atomically(store.root / SIGNERS_PATH, contents + line.encode() + line_ending)


def warn_if_receipts_ignored(store: ReceiptStore) -> Iterator[str]:
    """Yield a warning if git ignores the signers file or the receipts."""
    git = Git(store.root, env={"GIT_LITERAL_PATHSPECS": "0"})  # check-ignore rejects literal pathspecs.
    sample_receipt = to_receipt_path("0" * 64)
    if ignored_paths := git.run_lines("check-ignore", "--", SIGNERS_PATH, sample_receipt, ok_codes=(0, 1)):
        subject = SIGNERS_PATH if SIGNERS_PATH in ignored_paths else "receipts"
        yield f"git ignores {subject}, so no reader would have them; let .gitignore admit {TALLYMARK_DIR}/"
