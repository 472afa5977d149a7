"""The operating system: child processes and the user's folders."""
