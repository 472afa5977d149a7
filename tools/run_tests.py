"""Run the tests in .venv, which is made first if it is absent or out of date. Arguments go to pytest."""

import os
import sys

from bootstrap import ROOT, run_in_environment

if __name__ == "__main__":
    os.chdir(ROOT)
    sys.exit(run_in_environment(ROOT / ".venv", "test", ["-m", "pytest", "--numprocesses=auto", *sys.argv[1:]]))
