"""The environment that git, a record's commands and a commit's bundle start from."""

import os

# What `git rev-parse --local-env-vars` lists, without the variables that carry the user's own configuration.
_REPOSITORY_VARIABLES = (
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_INTERNAL_SUPER_PREFIX",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
)


def list_repository_variables() -> list[str]:
    """List the variables that are set here and tie git to one repository, as GIT_DIR does inside a hook."""
    return [name for name in _REPOSITORY_VARIABLES if name in os.environ]


def build_run_environment() -> dict[str, str]:
    """Return a copy of this process's environment in which git finds its repository from the current folder.

    Git reads no grafts in it, since they give commits other parents than they have in any other clone.
    """
    environment = {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}
    return environment | {"GIT_GRAFT_FILE": os.path.join(os.devnull, "none")}  # Git warns of any file that exists.
