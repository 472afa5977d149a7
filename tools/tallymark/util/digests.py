"""The digest that seals, pins and receipts use."""


def digest(data: bytes) -> str:
    import hashlib  # It loads OpenSSL, which most checks have no use for.

    return hashlib.sha256(data).hexdigest()
