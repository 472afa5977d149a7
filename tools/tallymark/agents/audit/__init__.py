"""The `audit` command, which compares what an agent says it did with the tool calls in its transcript."""
