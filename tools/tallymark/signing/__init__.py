"""The stored format of receipts (statements, envelopes, keys and signers), and its verification."""
