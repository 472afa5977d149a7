"""Verify Ed25519 signatures. `cryptography` is faster, but `ecdsa` is pure Python, so a bundle can include it."""

from collections.abc import Callable
from functools import lru_cache

# Takes a signature and a message, and tells whether the signature is valid.
SignatureVerifier = Callable[[bytes, bytes], bool]


@lru_cache(maxsize=64)
def build_verifier(key: bytes) -> SignatureVerifier:
    """Return a verifier for a raw public key. It uses `cryptography` if that is installed, and otherwise `ecdsa`."""
    try:
        return build_cryptography_verifier(key)
    except ImportError:
        return build_ecdsa_verifier(key)


def build_cryptography_verifier(key: bytes) -> SignatureVerifier:
    """Return a verifier that uses the `cryptography` package."""
    from cryptography.exceptions import InvalidSignature
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    public_key = Ed25519PublicKey.from_public_bytes(key)

    def verify(signature: bytes, message: bytes) -> bool:
        try:
            public_key.verify(signature, message)
        except InvalidSignature:
            return False
        return True

    return verify


def build_ecdsa_verifier(key: bytes) -> SignatureVerifier:
    """Return a verifier that uses the `ecdsa` package. For a malformed key it rejects every signature."""
    import ecdsa

    try:
        public_key = ecdsa.VerifyingKey.from_string(key, curve=ecdsa.Ed25519)
    except ecdsa.MalformedPointError:
        return lambda signature, message: False
    public_key.precompute(lazy=True)

    def verify(signature: bytes, message: bytes) -> bool:
        try:
            return bool(public_key.verify(signature, message))
        except ecdsa.BadSignatureError:
            return False

    return verify
