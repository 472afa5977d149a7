#!/usr/bin/env python3
"""Check this repository's record: exit 0 (holds), 1 (fails) or 2 (not confirmed yet).

It is `tallymark`, run from this checkout, and takes the same arguments.
"""

import os
import sys

if sys.version_info < (3, 11):  # noqa: UP036 - an old Python must get this far to be told
    sys.exit("check_agents.py needs Python 3.11 or later")

if __name__ == "__main__":
    sys.path.insert(0, os.path.join(os.path.dirname(os.path.abspath(__file__)), "tools"))
    from bootstrap import run_checker

    sys.exit(run_checker(os.path.abspath(__file__), sys.argv[1:]))
