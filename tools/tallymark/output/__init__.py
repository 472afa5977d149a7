"""A Report as text for people or JSON for programs, and progress on stderr."""
