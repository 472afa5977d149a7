"""The pre-push hook: installing it, checking a push, and printing the results."""
