import pytest

from tallymark.shell.disk_usage import find_disk_usage


@pytest.mark.parametrize(
    ("command", "listed"),
    [
        ("ls jobs | wc -l", "jobs"),
        ("ls -1 ./jobs/ 'my docs'", "jobs,my docs"),
        ("ls -I jobs", "."),
        ("LC_ALL=C timeout 5 /bin/ls jobs", "jobs"),
        ("find -L jobs docs -name '*.sh'", "docs,jobs"),
        ("find -name jobs", "."),
        ("grep -rn -A 2 --include '*.sh' docs jobs", "jobs"),
        ("grep -R -e x jobs", "jobs"),
        ("grep -rl jobs", "."),
        ("rg -c -t py jobs", "."),
        ("rg --files jobs", "jobs"),
        ("du -s jobs; tree -L 1 docs", "docs,jobs"),
        ("cat jobs/*.sh", "jobs/*.sh"),
        ('echo "my jobs"/[ab]', "my jobs/[ab]"),
        ("set -- jobs/*; echo $#", "jobs/*"),
        ('for f in jobs/*; do test -x "$f" || exit 1; done', "jobs/*"),
        ("files=(jobs/*); echo ${#files[@]}", "jobs/*"),
        ("cd jobs && ls", "jobs"),
        ("cd jobs && cd old && ls ../new", "jobs/new"),
        ("(cd jobs; true); ls", ".,jobs"),
        ('cd "$name" && ls old', ".,old"),
        ('ls "jobs/$name"', "jobs"),
        ('ls "$PWD/jobs"', "."),
        ("test $(ls jobs | wc -l) = 2", "jobs"),
        ("echo `ls jobs`", "jobs"),
        ("sh -c 'ls jobs'", "jobs"),
        ("echo jobs | xargs ls", "."),
        ("./count 'jobs/*'", "jobs/*"),
        ("git ls-files --others -- jobs", "jobs"),
        ("""python -c "import os; print(len(os.listdir('jobs')))" """, "jobs"),
        ("""python -c 'import glob; print(glob.glob("jobs/*.sh"))'""", "jobs"),
        ("""python -c 'from pathlib import Path; print(*Path().rglob("*.sh"))'""", "."),
        ("grep -c '^a*' jobs/a.sh", ""),
        ("git ls-files 'jobs/*' | wc -l", ""),
        ("git grep -c x -- jobs", ""),
        ("cat a | rg x", ""),
        ("ls /tmp ~ ../other", ""),
        ("[ -d jobs ]; echo $? $((2 * 3)) ${x%.*}; case a in *) ;; esac", ""),
    ],
)
def test_the_folders_that_a_command_lists(command, listed):
    assert ",".join(sorted(pattern.text for pattern in find_disk_usage(command).listed)) == listed
