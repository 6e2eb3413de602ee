import os
import signal
import sys
from pathlib import Path

from ebbtide.protocol import environment
from ebbtide.protocol.agents import Wish
from tests.agent.processes import wait_for

COUNTING = str(Path(__file__).parents[1] / "local" / "programs" / "counting.py")


def start_counting(gang):
    variables = {
        environment.CHECKPOINT_DIR: "store",
        environment.CHECKPOINT_INTERVAL: "3600",
        environment.JOB_ID: "job",
    }
    first, second = gang.start(2, sys.executable, COUNTING, **variables)
    gang.order()
    wait_for(lambda: "step 3 " in first.stdout)
    return first, second


def test_sigterm_with_no_operator_checkpoints_and_the_survivor_resumes_from_there(gang):
    first, second = start_counting(gang)
    gang.order(checkpoint_requests=1)
    requested = wait_for(lambda: first.world.checkpointed)
    assert first.world.resumable

    second.process.terminate()
    assert second.process.wait(120) == 0
    stopped = first.ended()
    assert (stopped.stopped, stopped.exits[0].code) == (True, environment.EXIT_STOPPED)
    assert stopped.checkpointed.checkpoint > requested.checkpoint

    (gang.home / "finish").touch()
    gang.order(2, [first])
    assert first.ended().opened.checkpoint == stopped.checkpointed.checkpoint
    assert first.stdout.endswith("correct\n")


def test_leaving_agent_does_not_wait_for_ever_on_a_peer_that_froze(gang):
    first, second = start_counting(gang)
    second.process.send_signal(signal.SIGSTOP)
    children = Path(f"/proc/{second.process.pid}/task/{second.process.pid}/children").read_text().split()
    for pid in children:
        if "EBBTIDE_AGENT_SOCKET=" in Path(f"/proc/{pid}/environ").read_text():
            os.kill(int(pid), signal.SIGSTOP)
    first.process.terminate()
    assert first.process.wait(120) == 0


def test_program_without_a_runtime_is_ended_even_if_it_ignores_sigterm_and_loses_no_output(gang):
    source = """
import signal, time
signal.signal(signal.SIGTERM, lambda *_: print("terminated", end=""))
print("\\n".join(map(str, range(50000))))
time.sleep(600)"""
    (agent,) = gang.start(1, sys.executable, "-c", source)
    gang.order()
    wait_for(lambda: "49999" in agent.stdout)
    gang.order(wish=Wish.STOP)
    world = agent.ended()
    assert (world.stopped, world.exits[0].interrupted) == (False, True)
    assert agent.stdout.split() == [*map(str, range(50000)), "terminated"]


def test_script_that_has_closed_its_runtime_may_finish_its_last_lines(gang):
    source = """
import os, time
import ebbtide as et
with et.Runtime():
    pass
print("closed")
while not os.path.exists("go"):
    time.sleep(0.01)
os._exit(0)"""
    (agent,) = gang.start(1, sys.executable, "-c", source)
    gang.order()
    wait_for(lambda: agent.stdout)
    gang.order(wish=Wish.STOP)
    (gang.home / "go").touch()
    assert [(rank.code, rank.interrupted) for rank in agent.ended().exits] == [(0, False)]
