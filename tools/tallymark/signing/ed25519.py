"""Verifying a signature. `cryptography` is quicker, and `ecdsa` is pure Python, so a bundle can carry it."""

from collections.abc import Callable
from functools import lru_cache

Verifier = Callable[[bytes, bytes], bool]


@lru_cache(maxsize=64)
def verifier(key: bytes) -> Verifier:
    """Whether a signature of a message is that of this raw public key."""
    try:
        return compiled(key)
    except ImportError:
        return pure(key)


def compiled(key: bytes) -> Verifier:
    from cryptography.exceptions import InvalidSignature
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    public = Ed25519PublicKey.from_public_bytes(key)

    def verify(signature: bytes, message: bytes) -> bool:
        try:
            public.verify(signature, message)
        except InvalidSignature:
            return False
        return True

    return verify


def pure(key: bytes) -> Verifier:
    import ecdsa

    try:
        public = ecdsa.VerifyingKey.from_string(key, curve=ecdsa.Ed25519)
    except ecdsa.MalformedPointError:
        return lambda signature, message: False
    public.precompute(lazy=True)

    def verify(signature: bytes, message: bytes) -> bool:
        try:
            return bool(public.verify(signature, message))
        except ecdsa.BadSignatureError:
            return False

    return verify
