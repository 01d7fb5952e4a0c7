"""The lab's care of its actors, when each is a process."""

import signal

import psutil

from tests.support.runs import read_until, started


def test_a_killed_actor_is_started_again_and_ctrl_c_stops_them_all(tmp_path):
    with started("run", "--scenario", "calm", "--pace", "live", "--out", tmp_path / "run") as process:
        read_until(process, "Proposal 0 passed")
        lab = psutil.Process(process.pid)
        (loop,) = (each for each in lab.children() if "agent" in each.cmdline())
        loop.kill()

        read_until(process, "Proposal 2 passed")
        children = lab.children()
        process.send_signal(signal.SIGINT)
        assert process.wait(120) == 130
    assert psutil.wait_procs(children, timeout=30)[1] == []
