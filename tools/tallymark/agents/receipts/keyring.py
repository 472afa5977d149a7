"""Find, load and generate the private key. It must be outside the repository, and no message may quote it."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from tallymark.model.errors import CheckError
from tallymark.signing.signers import compute_fingerprint
from tallymark.system.folders import get_config_folder
from tallymark.system.processes import KEY_VARIABLE

_MAKE_KEY_HINT = "`tallymark receipt keygen` makes one, and so does `ssh-keygen -t ed25519 -N ''`"


class PrivateKey:
    """An Ed25519 signing key, parsed from OpenSSH's format. `origin` names the file or variable that it came from."""

    def __init__(self, text: bytes, origin: str) -> None:
        serialization, ed25519 = _import_cryptography()
        try:
            self._key = serialization.load_ssh_private_key(text, password=None)
        except Exception:  # noqa: BLE001 - the library's reason may quote the key
            self._key = None
        if not isinstance(self._key, ed25519.Ed25519PrivateKey):
            message = f"{origin} is no private Ed25519 key in OpenSSH's format, without a passphrase"
            raise CheckError(message, _MAKE_KEY_HINT)
        self.origin = origin
        self.public_key = bytes(self._key.public_key().public_bytes_raw())
        self.fingerprint = compute_fingerprint(self.public_key)

    def sign(self, message: bytes) -> bytes:
        """Return the raw signature of a message."""
        return bytes(self._key.sign(message))


def find_key_file() -> Path | None:
    """Return the path of the key file, or None if the key variable holds the key itself or names no existing file.

    If the variable is not set, this is the default path, which need not exist.
    """
    value = _read_key_variable()
    if not value:
        return get_config_folder() / "id_ed25519"
    path = os.path.expanduser(value)
    if "PRIVATE KEY" in value or not os.path.exists(path):
        return None
    return Path(path)


def load_private_key(root: Path) -> PrivateKey:
    """Load the key from its file or from the key variable. A file inside the repository at `root` is rejected."""
    path = find_key_file()
    if not path:
        return _load_key_from_variable()
    _reject_key_in_repository(path, root)
    try:
        return PrivateKey(path.read_bytes(), origin=str(path))
    except FileNotFoundError:
        hint = f"run `tallymark receipt keygen`; in CI, put a private key in {KEY_VARIABLE}"
        raise CheckError("there is no key to sign a receipt with", hint) from None
    except OSError as error:
        raise CheckError(f"the key {path} cannot be read: {error.strerror}", "check its permissions") from error


def generate_key_if_missing(root: Path) -> bool:
    """Write a new key file and return True. Return False if there is a key already, which is never replaced."""
    path = find_key_file()
    if not path or os.path.lexists(path):
        return False
    _reject_key_in_repository(path, root)
    serialization, ed25519 = _import_cryptography()
    text = ed25519.Ed25519PrivateKey.generate().private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.OpenSSH, serialization.NoEncryption()
    )
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(FileExistsError), open(path, "xb", opener=_open_for_owner_only) as file:
            file.write(text)
    except OSError as error:
        hint = "set XDG_CONFIG_HOME to a folder that you may write to"
        raise CheckError(f"the key cannot be written to {path}: {error.strerror}", hint) from error
    return True


def _import_cryptography() -> tuple[Any, Any]:
    """Return the `serialization` and `ed25519` modules of the optional package `cryptography`."""
    try:
        from cryptography.hazmat.primitives import serialization
        from cryptography.hazmat.primitives.asymmetric import ed25519
    except ImportError as error:
        hint = "install tallymark with its extra, `tallymark[receipts]`, or run `pip install cryptography`"
        raise CheckError("signing a receipt needs the package cryptography, which this Python lacks", hint) from error
    return serialization, ed25519


def _read_key_variable() -> str:
    """Return the key variable's value. Empty means not set, because that is how CI passes an undefined secret."""
    return os.environ.get(KEY_VARIABLE, "").strip()


def _load_key_from_variable() -> PrivateKey:
    value = _read_key_variable()
    if "PRIVATE KEY" not in value:
        raise CheckError(f"{KEY_VARIABLE} is neither a private key nor the path of a file that exists", _MAKE_KEY_HINT)
    text = value.replace("\\n", "\n")  # The key may be on one line, with its line breaks escaped.
    return PrivateKey(text.encode(errors="replace"), origin=KEY_VARIABLE)


def _open_for_owner_only(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _reject_key_in_repository(path: Path, root: Path) -> None:
    if path.resolve().is_relative_to(root.resolve()):
        hint = f"set XDG_CONFIG_HOME or {KEY_VARIABLE} to a place outside it"
        raise CheckError(f"the key's place, {path}, is inside the repository, where it could be committed", hint)
