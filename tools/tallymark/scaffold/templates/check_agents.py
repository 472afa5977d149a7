#!/usr/bin/env python3
"""Check this repository's record: exit 0 (holds), 1 (fails) or 2 (not confirmed yet).

It runs tallymark from tools/tallymark.pyz, and needs only Python 3.11 and git. Try --help.
"""

import sys

if sys.version_info < (3, 11):  # noqa: UP036
    sys.exit("check_agents.py needs Python 3.11 or later")

if __name__ == "__main__":
    import os

    # No file of this repository may stand in for a module.
    root = os.path.dirname(os.path.realpath(__file__))
    sys.path[:] = [path for path in sys.path if os.path.realpath(path) != root]
    import zipimport

    bundle = os.path.join(root, "tools", "tallymark.pyz")
    try:
        code = zipimport.zipimporter(bundle).get_code("__main__")
    except Exception:  # noqa: BLE001
        sys.exit(
            "check_agents.py: tools/tallymark.pyz is missing or damaged, so nothing was checked.\n"
            "Restore it from git, or run `tallymark init --upgrade`."
        )
    exec(code, {"__name__": "__main__", "__file__": os.path.join(bundle, "__main__.py")})
    sys.exit("check_agents.py: tools/tallymark.pyz gave no verdict")
