import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from ebbtide.protocol import wire, worker
from ebbtide.protocol.agents import Member, Order, Wish
from tests.agent.processes import processes_in, wait_for

MPI = "import os, sys, time\nfrom mpi4py import MPI\nworld = MPI.COMM_WORLD\n"
SHOW_SHARED_MEMORY = "print(*{line.split()[-1] for line in open('/proc/self/maps') if 'mpich_shm' in line})\n"


def python(source):
    return sys.executable, "-c", source


def test_agents_outlive_epochs_and_each_rank_writes_to_its_own_worker(gang):
    source = (
        "print(os.environ['EBBTIDE_EPOCH'], world.rank, world.allreduce(1)); sys.stderr.write('no newline')"
    )
    first, second = gang.start(2, *python(MPI + source))
    gang.order(1, ranks=2)
    assert sorted((rank.rank, rank.code) for rank in second.ended().exits) == [(2, 0), (3, 0)]
    first.ended()
    gang.order(2, [second])
    second.ended()
    assert sorted(first.stdout.splitlines()) == ["1 0 4", "1 1 4"]
    assert sorted(second.stdout.splitlines()) == ["1 2 4", "1 3 4", "2 0 1"]
    assert first.stderr == "no newline" * 2


def test_repeated_late_and_unsigned_orders_start_nothing(gang):
    (agent,) = gang.start(1, "echo", "ran")
    gang.order(2)
    agent.ended()
    gang.order(2)
    gang.order(1)
    with pytest.raises(wire.NoAnswer):
        agent.ask(Order(3, (Member(agent.name, agent.address, 1),)), secret="another")
    gang.order(4, wish=Wish.ABORT)
    assert (agent.ended().epoch, agent.world.exits, agent.stdout) == (4, (), "ran\n")


def test_ranks_get_a_repeatable_environment_without_the_secret(gang):
    source = "import json, os; print(json.dumps({**os.environ, 'cwd': os.getcwd()}))"
    (gang.home / "script.py").write_text(source)
    variables = {"PYTHONHASHSEED": "random", "odd.name": "kept", worker.WORKING_DIR: str(gang.home / "a/b")}
    (agent,) = gang.start(1, sys.executable, "script.py", **variables)
    gang.order(stop_after=2.5)
    agent.ended()
    seen = json.loads(agent.stdout)
    expected = {
        "PYTHONHASHSEED": "0",
        "PYTHONUNBUFFERED": "1",
        "odd.name": "kept",
        "EBBTIDE_STOP_AFTER": "2.5",
    }
    assert {name: seen[name] for name in expected} == expected
    assert seen["cwd"] == seen["PWD"] == str(gang.home / "a/b")
    assert not set(worker.VARIABLES) & set(seen)


def test_rank_that_aborts_keeps_its_code_and_last_lines_and_its_peers_are_ended(gang):
    source = """
world.Barrier()
if world.rank:
    print("out of luck", file=sys.stderr)
    world.Abort(7)
time.sleep(600)"""
    first, second = gang.start(2, *python(MPI + SHOW_SHARED_MEMORY + source))
    gang.order()
    (culprit,), (bystander,) = second.ended().exits, first.ended().exits
    assert (culprit.code, culprit.interrupted, culprit.last_lines[0]) == (7, False, "out of luck")
    assert bystander.interrupted
    assert first.stderr == ""
    gang.order(2, wish=Wish.ABORT)
    for agent in gang.agents:
        agent.ended()
        assert "mpich_shm" in agent.stdout
        assert not os.path.exists(agent.stdout.strip())


def test_rank_that_finishes_first_does_not_end_the_others(gang):
    first, second = gang.start(
        2, "sh", "-c", "while [ $PMI_RANK = 1 -a ! -e go ]; do sleep 0.05; done; echo done"
    )
    gang.order()
    first.ended()
    (gang.home / "go").touch()
    assert [(rank.code, rank.interrupted) for rank in second.ended().exits] == [(0, False)]


def test_kill_9_of_an_agent_leaves_no_process_socket_or_shared_memory_and_its_peer_suspects_it(gang):
    source = """
import subprocess
subprocess.Popen(["sleep", "600"], start_new_session=True)
print(os.environ["EBBTIDE_AGENT_SOCKET"], "ready")
time.sleep(600)"""
    first, second = gang.start(2, *python(MPI + SHOW_SHARED_MEMORY + source))
    gang.order()
    wait_for(lambda: "ready" in first.stdout and "ready" in second.stdout)
    shared_memory, rank_socket, _ = map(Path, second.stdout.split())
    assert shared_memory.exists()
    assert first.world.suspects == {}
    second.process.kill()
    wait_for(lambda: not shared_memory.exists() and not rank_socket.parent.exists())
    wait_for(lambda: list(first.world.suspects) == ["w1"])


def test_frozen_peer_is_suspected_until_it_answers_again(gang):
    first, second = gang.start(2, "sleep", "600")
    gang.order()
    wait_for(lambda: second.world.started)
    second.process.send_signal(signal.SIGSTOP)
    wait_for(lambda: "w1" in first.world.suspects)
    second.process.send_signal(signal.SIGCONT)
    wait_for(lambda: not first.world.suspects)
    assert second.world.suspects == {}


def test_agent_as_pid_1_reaps_orphans(gang):
    wrapper = ["unshare", "--user", "--map-root-user", "--pid", "--kill-child", "--mount-proc"]
    if subprocess.run([*wrapper, "true"], capture_output=True).returncode:
        pytest.skip("this machine allows no PID namespace")
    script = """
orphan=$(sh -c 'sleep 0.1 >/dev/null & echo $!')
while [ -e /proc/$orphan ]; do sleep 0.05; done
echo $PPID"""
    (agent,) = gang.start(1, "sh", "-c", script, wrapper=wrapper)
    gang.order()
    agent.ended()
    assert agent.stdout == "1\n"
    agent.ask(Order(1, wish=Wish.EXIT))
    assert agent.process.wait(60) == 0


def test_missing_command_is_an_exit_that_names_it(gang):
    (agent,) = gang.start(1, "no-such-program")
    gang.order()
    (rank,) = agent.ended().exits
    assert (rank.code, rank.last_lines) == (127, ("cannot run no-such-program: No such file or directory",))


def test_launcher_that_is_not_hydra_is_a_launch_error_in_its_own_words(gang):
    launcher = gang.home / "mpiexec"
    launcher.write_text("#!/bin/sh\necho unknown option -launcher >&2\nexit 1\n")
    launcher.chmod(0o755)
    (agent,) = gang.start(1, "true", **{worker.MPIEXEC: str(launcher)})
    gang.order()
    assert "unknown option -launcher" in agent.ended().launch_error


def test_many_epochs_leak_no_descriptors_or_processes(gang):
    (agent,) = gang.start(1, "sleep", "600")

    def held_after(epoch):
        gang.order(epoch)
        if epoch % 10 == 1:  # the others are aborted while they launch
            wait_for(lambda: agent.world.started)
        gang.order(epoch, wish=Wish.ABORT)
        agent.ended()
        return len(os.listdir(f"/proc/{agent.process.pid}/fd"))

    first = held_after(1)
    for epoch in range(2, 102):
        held_after(epoch)
    wait_for(lambda: len(os.listdir(f"/proc/{agent.process.pid}/fd")) <= first + 1, 30)
    wait_for(lambda: len(processes_in(gang.home)) == 2, 30)  # the agent and its sweeper
    assert agent.stderr == ""


def test_agent_without_its_settings_says_which_is_missing():
    result = subprocess.run(
        [sys.executable, "-m", "ebbtide.agent", "--", "true"], capture_output=True, text=True
    )
    assert (result.returncode, result.stderr) == (1, "ebbtide agent: EBBTIDE_WORKER_NAME is not set\n")


def test_last_message_of_a_rank_is_heard_after_some_that_the_agent_does_not_know(gang):
    source = """
import os, socket
agent = socket.socket(socket.AF_UNIX)
agent.connect(os.environ["EBBTIDE_AGENT_SOCKET"])
agent.sendall(b'{"type": "Warming"}\\nnot json\\n' + b"x" * 3000000 + b"\\n")
agent.sendall(b'{"type": "Failed", "kind": "Store", "message": "no disk", "new": 1}\\n')
os._exit(1)"""
    (agent,) = gang.start(1, *python(source))
    gang.order()
    assert agent.ended().exits[0].failure.message == "no disk"
