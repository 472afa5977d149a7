"""What the toolkit runs on, with what that runs on in turn: each package, and the distribution that has it."""

DEPENDENCIES = {
    "git": "GitPython",
    "gitdb": "gitdb",
    "mistune": "mistune",
    "packaging": "packaging",
    "semantic_version": "semantic-version",
    "smmap": "smmap",
    "urllib3": "urllib3",
    "yaml": "PyYAML",
}
