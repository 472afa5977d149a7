"""What the toolkit runs on, with what that runs on in turn: each package, and the distribution that has it."""

DEPENDENCIES = {
    "ecdsa": "ecdsa",
    "filelock": "filelock",
    "git": "GitPython",
    "gitdb": "gitdb",
    "mistune": "mistune",
    "packaging": "packaging",
    "semantic_version": "semantic-version",
    "six": "six",
    "smmap": "smmap",
    "urllib3": "urllib3",
    "yaml": "PyYAML",
}
