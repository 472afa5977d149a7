"""Run the tests in .venv, which is made first if it is absent or out of date. Arguments go to pytest."""

import subprocess
import sys

from bootstrap import ROOT, make_environment, python_of
from tallymark.cli import refuse
from tallymark.model.findings import Refusal


def main() -> int:
    environment = ROOT / ".venv"
    stamp, wanted = environment / "made-from", (ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)
    if not (python_of(environment).exists() and stamp.exists() and stamp.read_bytes() == wanted):
        print(f"Installing tallymark and pytest in {environment}", file=sys.stderr)
        try:
            make_environment(environment, "--editable", f"{ROOT}[test]")
        except Refusal as refusal:
            return refuse(refusal, ())
        stamp.write_bytes(wanted)
    return subprocess.call([python_of(environment), "-m", "pytest", "--numprocesses=auto", *sys.argv[1:]], cwd=ROOT)


if __name__ == "__main__":
    sys.exit(main())
