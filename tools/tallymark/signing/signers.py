"""Read and write the signers file, which has the allowed_signers syntax of OpenSSH."""

import hashlib
from base64 import b64decode, b64encode
from fnmatch import fnmatchcase

from tallymark.model.errors import CheckError
from tallymark.model.findings import Place
from tallymark.model.paths import SIGNERS_PATH
from tallymark.model.receipts import Signer
from tallymark.util.regexes import lazy_regex

SIGNATURE_NAMESPACE = "tallymark"

_KEY_TYPE = "ssh-ed25519"
# In OpenSSH's encoding, the bytes before the raw key: the length and name of the type, and the length of the key.
_KEY_PREFIX = b"\0\0\0\x0bssh-ed25519\0\0\0\x20"
_KNOWN_OPTIONS = frozenset({"cert-authority", "namespaces", "valid-after", "valid-before"})
_CONFLICT_MARKERS = ("<<<<<<<", "=======", ">>>>>>>", "|||||||")
_SYNTAX_HINT = f"write `NAME {_KEY_TYPE} KEY`, as `tallymark receipt keygen` does"

# A word, in which quotes protect spaces: `ada@example.org`, `"Ada Lovelace"`.
_WORD_PATTERN = r'(?:[^\s"]++|"[^"]*+")++'
# `ada@example.org namespaces="tallymark" ssh-ed25519 AAAAC3Nz a comment`. The options are optional.
_SIGNER_LINE = lazy_regex(
    rf"(?P<name>{_WORD_PATTERN})\s++(?:(?P<options>{_WORD_PATTERN})\s++)??"
    r"(?P<type>(?:ssh|ecdsa|sk|rsa)-\S++)\s++(?P<key>AAAA\S++).*"
)
# One option and its value: `cert-authority`, `valid-after=20250101`, `namespaces="git,tallymark"`.
_OPTION = lazy_regex(r'([^=,]++)(?:=("[^"]*+"|[^,]*+))?')
# The 68 characters of base64 that encode an Ed25519 public key: `AAAAC3NzaC1lZDI1NTE5AAAAI` and 43 more.
_ENCODED_KEY = lazy_regex("[A-Za-z0-9+/]{68}")
# `20250131`, `202501311200`, `20250131120000Z`.
_TIME = lazy_regex("[0-9]{8}(?:[0-9]{4}(?:[0-9]{2})?)?[Zz]?")


def compute_fingerprint(key: bytes) -> str:
    """Return the fingerprint of a raw public key, as `ssh-keygen -l` prints it."""
    digest = hashlib.sha256(_KEY_PREFIX + key).digest()
    return "SHA256:" + b64encode(digest).decode().rstrip("=")


def format_signer_line(name: str, key: bytes) -> str:
    """Return the line of the signers file for a raw public key, without a line ending."""
    return f"{name} {_KEY_TYPE} {b64encode(_KEY_PREFIX + key).decode()}"


def parse_signers(text: str) -> tuple[list[Signer], list[CheckError]]:
    """Parse the signers file into its signers and the errors of its malformed lines.

    Keys of other types, certificate authorities and keys for other namespaces cannot sign a receipt, and are skipped.
    """
    signers: list[Signer] = []
    errors: list[CheckError] = []
    for line_number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or line.startswith("#"):
            continue
        try:
            if signer := _parse_signer_line(line, Place(SIGNERS_PATH, line_number)):
                signers.append(signer)
        except CheckError as error:
            errors.append(error)
    if "PRIVATE KEY" in text:  # Every line of a pasted private key is malformed, and one error is enough.
        errors = errors[:1]
    return signers, errors


def _parse_signer_line(line: str, place: Place) -> Signer | None:
    """Parse one line. Return None if it is well formed, but its key cannot sign receipts."""
    match = _SIGNER_LINE.fullmatch(line)
    if not match:
        raise _build_malformed_line_error(line, place)
    options = _parse_options(match["options"] or "", place)
    if match["type"] != _KEY_TYPE or "cert-authority" in options or not _has_our_namespace(options):
        return None
    key = _decode_public_key(match["key"], place)
    signer = Signer(name=match["name"].strip('"'), public_key=key, fingerprint=compute_fingerprint(key), place=place)
    if "valid-after" in options:
        signer = signer._replace(valid_after=_parse_time(options["valid-after"], place))
    if "valid-before" in options:
        signer = signer._replace(valid_before=_parse_time(options["valid-before"], place))
    return signer


def _build_malformed_line_error(line: str, place: Place) -> CheckError:
    if "PRIVATE KEY" in line:
        return CheckError("this is a private key", "take it out, and make a new one if it was ever pushed", place)
    if line.startswith(_CONFLICT_MARKERS):
        return CheckError("a merge conflict was never resolved", "keep the keys that you trust, and delete this", place)
    if line.startswith("ssh-"):
        return CheckError("this key has no name before it", _SYNTAX_HINT, place)
    return CheckError("this is no signer", _SYNTAX_HINT, place)


def _parse_options(text: str, place: Place) -> dict[str, str]:
    options = {name.lower(): value.strip('"') for name, value in _OPTION.findall(text)}
    if unknown_names := options.keys() - _KNOWN_OPTIONS:
        hint = "the options are namespaces, valid-after and valid-before; a name with a space needs quotes"
        raise CheckError(f"`{min(unknown_names)[:40]}` is no option of a signer", hint, place)
    return options


def _has_our_namespace(options: dict[str, str]) -> bool:
    """Tell whether the `namespaces` option allows receipts. It is a list of globs, and `!` negates a glob."""
    globs = options.get("namespaces", "*").split(",")
    matching_globs = [glob for glob in globs if fnmatchcase(SIGNATURE_NAMESPACE, glob.removeprefix("!"))]
    return bool(matching_globs) and not any(glob.startswith("!") for glob in matching_globs)


def _decode_public_key(encoded: str, place: Place) -> bytes:
    blob = b64decode(encoded) if _ENCODED_KEY.fullmatch(encoded) else b""
    if not blob.startswith(_KEY_PREFIX):
        raise CheckError("this is no whole Ed25519 public key", "copy it again from its .pub file", place)
    return blob.removeprefix(_KEY_PREFIX)


def _parse_time(text: str, place: Place) -> str:
    """Return a time as YYYYMMDDHHMMSS. It is read as UTC with or without its Z, so that all readers agree."""
    if not _TIME.fullmatch(text):
        raise CheckError(f"`{text[:40]}` is no time of a signer", "write it as YYYYMMDD or YYYYMMDDHHMMSS", place)
    return text.rstrip("Zz").ljust(14, "0")
