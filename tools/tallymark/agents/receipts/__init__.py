"""Making receipts: of a command, of its undoing, and of an agent's dispatch."""
