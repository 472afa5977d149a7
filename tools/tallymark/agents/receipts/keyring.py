"""The private key. It is never in the repository, and no message has any part of it."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from tallymark.model.errors import CheckError
from tallymark.signing.signers import compute_fingerprint
from tallymark.system.folders import get_config_folder
from tallymark.system.processes import KEY_VARIABLE

_WANTED = "`tallymark receipt keygen` makes one, and so does `ssh-keygen -t ed25519 -N ''`"


class PrivateKey:
    """`origin` says where it came from."""

    def __init__(self, text: bytes, origin: str) -> None:
        serialization, ed25519 = _library()
        try:
            self._key = serialization.load_ssh_private_key(text, None)
        except Exception:  # noqa: BLE001 - the library's reason may quote the key
            self._key = None
        if not isinstance(self._key, ed25519.Ed25519PrivateKey):
            raise CheckError(f"{origin} is no private Ed25519 key in OpenSSH's format, without a passphrase", _WANTED)
        self.origin, self.public_key = origin, bytes(self._key.public_key().public_bytes_raw())
        self.fingerprint = compute_fingerprint(self.public_key)

    def sign(self, message: bytes) -> bytes:
        return bytes(self._key.sign(message))


def _library() -> tuple[Any, Any]:
    try:
        from cryptography.hazmat.primitives import serialization
        from cryptography.hazmat.primitives.asymmetric import ed25519
    except ImportError as error:
        hint = "install tallymark with its extra, `tallymark[receipts]`, or run `pip install cryptography`"
        raise CheckError("signing a receipt needs the package cryptography, which this Python lacks", hint) from error
    return serialization, ed25519


def _given() -> str:
    """CI gives a secret that is not set as an empty one."""
    return os.environ.get(KEY_VARIABLE, "").strip()


def find_key_file() -> Path | None:
    """None where the variable has the key itself."""
    if not (given := _given()):
        return get_config_folder() / "id_ed25519"
    path = os.path.expanduser(given)
    return Path(path) if "PRIVATE KEY" not in given and os.path.exists(path) else None


def load_private_key(root: Path) -> PrivateKey:
    if not (path := find_key_file()):
        if "PRIVATE KEY" not in _given():
            raise CheckError(f"{KEY_VARIABLE} is neither a private key nor the path of a file that exists", _WANTED)
        return PrivateKey(_given().replace("\\n", "\n").encode(errors="replace"), KEY_VARIABLE)
    _keep_out(path, root)
    try:
        return PrivateKey(path.read_bytes(), str(path))
    except FileNotFoundError:
        hint = f"run `tallymark receipt keygen`; in CI, put a private key in {KEY_VARIABLE}"
        raise CheckError("there is no key to sign a receipt with", hint) from None
    except OSError as error:
        raise CheckError(f"the key {path} cannot be read: {error.strerror}", "check its permissions") from error


def generate_key_if_missing(root: Path) -> bool:
    """False where there is a key already, which is never replaced."""
    if not (path := find_key_file()) or os.path.lexists(path):
        return False
    _keep_out(path, root)
    serialization, ed25519 = _library()
    form = serialization.Encoding.PEM, serialization.PrivateFormat.OpenSSH, serialization.NoEncryption()
    text = ed25519.Ed25519PrivateKey.generate().private_bytes(*form)
    try:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with suppress(FileExistsError), open(path, "xb", opener=lambda name, how: os.open(name, how, 0o600)) as file:
            file.write(text)
    except OSError as error:
        hint = "set XDG_CONFIG_HOME to a folder that you may write to"
        raise CheckError(f"the key cannot be written to {path}: {error.strerror}", hint) from error
    return True


def _keep_out(path: Path, root: Path) -> None:
    if path.resolve().is_relative_to(root.resolve()):
        hint = f"set XDG_CONFIG_HOME or {KEY_VARIABLE} to a place outside it"
        raise CheckError(f"the key's place, {path}, is inside the repository, where it could be committed", hint)
