"""The third-party packages that tallymark needs at run time, directly or indirectly."""

# The name of the distribution that provides each importable package.
DEPENDENCIES = {
    "ecdsa": "ecdsa",
    "filelock": "filelock",
    "git": "GitPython",
    "gitdb": "gitdb",
    "mistune": "mistune",
    "nodesemver": "node-semver",
    "packaging": "packaging",
    "six": "six",
    "smmap": "smmap",
    "urllib3": "urllib3",
    "w3lib": "w3lib",
    "yaml": "PyYAML",
}
