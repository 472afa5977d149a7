"""Write signed receipts for a command, for undoing it, and for the dispatch of an agent."""
