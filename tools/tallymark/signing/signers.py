"""The signers file, in the allowed_signers syntax of OpenSSH."""

import hashlib
import re
from base64 import b64decode, b64encode
from fnmatch import fnmatchcase

from tallymark.model.errors import CheckError
from tallymark.model.findings import Place
from tallymark.model.paths import SIGNERS_PATH
from tallymark.model.receipts import Signer
from tallymark.util.regexes import lazy_regex

SIGNATURE_NAMESPACE = "tallymark"

_TYPE = "ssh-ed25519"
_PREFIX = b"\0\0\0\x0bssh-ed25519\0\0\0\x20"
_WORD = r'(?:[^\s"]++|"[^"]*+")++'
_LINE = lazy_regex(
    rf"(?P<name>{_WORD})\s++(?:(?P<options>{_WORD})\s++)??(?P<type>(?:ssh|ecdsa|sk|rsa)-\S++)\s++(?P<key>AAAA\S++).*"
)
_OPTION = lazy_regex(r'([^=,]++)(?:=("[^"]*+"|[^,]*+))?')
_FORM = f"write `NAME {_TYPE} KEY`, as `tallymark receipt keygen` does"


def compute_fingerprint(key: bytes) -> str:
    """As `ssh-keygen -l` prints it."""
    return "SHA256:" + b64encode(hashlib.sha256(_PREFIX + key).digest()).decode().rstrip("=")


def format_signer_line(name: str, key: bytes) -> str:
    return f"{name} {_TYPE} {b64encode(_PREFIX + key).decode()}"


def parse_signers(text: str) -> tuple[list[Signer], list[CheckError]]:
    """Keys of other types, certificate authorities and keys for other uses sign no receipt, and are passed over."""
    signers, faults = list[Signer](), list[CheckError]()
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        try:
            if line and not line.startswith("#"):
                signers += _signer(line, Place(SIGNERS_PATH, number))
        except CheckError as refusal:
            faults.append(refusal)
    return signers, faults[:1] if "PRIVATE KEY" in text else faults


def _signer(line: str, place: Place) -> list[Signer]:
    if not (match := _LINE.fullmatch(line)):
        raise _no_signer(line, place)
    options = {name.lower(): value.strip('"') for name, value in _OPTION.findall(match["options"] or "")}
    if unknown := options.keys() - {"cert-authority", "namespaces", "valid-after", "valid-before"}:
        hint = "the options are namespaces, valid-after and valid-before; a name with a space needs quotes"
        raise CheckError(f"`{min(unknown)[:40]}` is no option of a signer", hint, place)
    if match["type"] != _TYPE or "cert-authority" in options or not _is_for_us(options.get("namespaces", "*")):
        return []
    blob = b64decode(match["key"]) if re.fullmatch("[A-Za-z0-9+/]{68}", match["key"]) else b""
    if not blob.startswith(_PREFIX):
        raise CheckError("this is no whole Ed25519 public key", "copy it again from its .pub file", place)
    key = blob.removeprefix(_PREFIX)
    signer = Signer(match["name"].strip('"'), key, compute_fingerprint(key), place)
    if "valid-after" in options:
        signer = signer._replace(valid_after=_time(options["valid-after"], place))
    if "valid-before" in options:
        signer = signer._replace(valid_before=_time(options["valid-before"], place))
    return [signer]


def _no_signer(line: str, place: Place) -> CheckError:
    if "PRIVATE KEY" in line:
        return CheckError("this is a private key", "take it out, and make a new one if it was ever pushed", place)
    if line.startswith(("<<<<<<<", "=======", ">>>>>>>", "|||||||")):
        return CheckError("a merge conflict was never resolved", "keep the keys that you trust, and delete this", place)
    return CheckError(
        "this key has no name before it" if line.startswith("ssh-") else "this is no signer", _FORM, place
    )


def _is_for_us(namespaces: str) -> bool:
    fitting = [one for one in namespaces.split(",") if fnmatchcase(SIGNATURE_NAMESPACE, one.removeprefix("!"))]
    return bool(fitting) and not any(one.startswith("!") for one in fitting)


def _time(text: str, place: Place) -> str:
    """In UTC, with or without its Z, so that all readers agree."""
    if not re.fullmatch("[0-9]{8}(?:[0-9]{4}(?:[0-9]{2})?)?[Zz]?", text):
        raise CheckError(f"`{text[:40]}` is no time of a signer", "write it as YYYYMMDD or YYYYMMDDHHMMSS", place)
    return text.rstrip("Zz").ljust(14, "0")
