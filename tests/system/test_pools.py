import subprocess
import sys
import threading

import pytest

from tallymark.system.pipes import PollingPipeReader, ThreadedPipeReader
from tallymark.system.pools import HostLimitedPool


def test_a_slow_host_gets_its_share_and_holds_up_no_other():
    pool, release, together, started = HostLimitedPool(3, 2), threading.Event(), threading.Barrier(3), []

    def slow():
        started.append(1)
        return (len(started) > 2 or together.wait(30) >= 0) and release.wait(30)

    jobs = [pool.submit(slow, "slow") for _ in range(9)]
    together.wait(30)
    assert ([pool.submit(lambda: "done", "quick").wait_for_result() for _ in range(5)], len(started)) == (
        ["done"] * 5,
        2,
    )
    release.set()
    assert [job.wait_for_result() for job in jobs] == [True] * 9


def test_an_error_is_raised_where_the_result_is_asked_for():
    pool = HostLimitedPool(1, 1)
    broken, sound = pool.submit(lambda: 1 / 0), pool.submit(lambda: 1)
    with pytest.raises(ZeroDivisionError):
        broken.wait_for_result()
    assert sound.wait_for_result() == 1


@pytest.mark.parametrize(
    "kind", [ThreadedPipeReader] if sys.platform == "win32" else [PollingPipeReader, ThreadedPipeReader]
)
@pytest.mark.parametrize("size", [100_000, 10_000_000])
def test_both_pipes_are_read_up_to_the_cap(kind, size):
    code = f"import os; os.write(2, b'e' * 100_000); print('o' * {size}, end='')"
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        pipes = kind(process, 200_000)
        while not pipes.read(1):
            pass
        process.kill()
        pipes.close()
    stdout, stderr = pipes.get_output()
    assert (pipes.has_overflowed, len(stdout) < 300_000, stderr[:100_000]) == (size > 200_000, True, b"e" * 100_000)
