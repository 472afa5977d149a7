"""The stored form of receipts: statements, envelopes, keys and signers."""
