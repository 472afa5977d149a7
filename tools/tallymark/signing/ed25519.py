"""Verifying a signature. `cryptography` is quicker, and `ecdsa` is pure Python, so a bundle can carry it."""

from collections.abc import Callable
from functools import lru_cache

SignatureVerifier = Callable[[bytes, bytes], bool]


@lru_cache(maxsize=64)
def build_verifier(key: bytes) -> SignatureVerifier:
    """Whether a signature of a message is that of this raw public key."""
    try:
        return build_cryptography_verifier(key)
    except ImportError:
        return build_ecdsa_verifier(key)


def build_cryptography_verifier(key: bytes) -> SignatureVerifier:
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


def build_ecdsa_verifier(key: bytes) -> SignatureVerifier:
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
