"""The digest that seals, pins and receipts use."""


def compute_sha256(data: bytes) -> str:
    import hashlib  # It loads OpenSSL, which most checks have no use for.

    return hashlib.sha256(data).hexdigest()
