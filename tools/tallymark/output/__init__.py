"""A Report as text for people, as JSON or SARIF for programs and for GitHub, and progress on stderr."""
