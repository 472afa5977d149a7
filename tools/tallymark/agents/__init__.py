"""Features for coding agents: hooks, the transcript audit and receipts."""
