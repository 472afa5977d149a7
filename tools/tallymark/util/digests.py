"""The digest that seals, pins and receipts use."""


def compute_sha256(data: bytes) -> str:
    """Return the SHA-256 digest in hexadecimal."""
    import hashlib  # Imported late because it loads OpenSSL, which most checks do not need.

    return hashlib.sha256(data).hexdigest()
