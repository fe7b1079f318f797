"""Tests when a real Mono takes snapshots, and how `gctrail snapshot` asks it for one."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import GCTRAIL, gctrail, query, wait_until
from mono import needs_mono, record
from recorded import events

pytestmark = needs_mono


class Server:
    def __init__(self, process):
        self.process = process
        self.pid = process.pid

    def say(self, line):
        self.process.stdin.write(line + "\n")
        self.process.stdin.flush()
        return self.process.stdout.readline().strip()

    def mono_pid(self):
        return query("info", "trace.gct")["summary"]["pid"]


@contextmanager
def serving(exe, *options, program=("mono",)):
    command = [GCTRAIL, "record", *options, "--", *program, exe("server")]
    pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    with subprocess.Popen(command, start_new_session=True, **pipes) as process:
        try:
            server = Server(process)
            server.say("add 0")
            yield server
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def shot_count():
    return len(events("snapshot_end"))


def items(*options):
    answer = query("heap", "trace.gct", *options)
    assert answer["summary"]["complete"]
    return sum(row["count"] for row in answer["rows"] if row["type"] == "Item")


def test_every_nth_major_collection_and_the_end(exe):
    record("--heap=3GC", exe("server"), input=b"add 1\ncollect 1\n" * 10)
    assert [items("--shot", shot) for shot in range(shot_count())] == [3, 6, 9, 10]


def test_concurrent_collections_count_and_ours_do_not(exe):
    with serving(exe, "--heap=2gc") as server:
        while len(events("concurrent_finish")) < 4:
            server.say("churn 1")
        wait_until(lambda: shot_count() >= 2)
        shots = shot_count()
        assert shots <= (int(server.say("add 0")) - shots) // 2


@pytest.mark.parametrize("ending, status", [(b"", 0), (b"exit 7\n", 7)])
def test_at_exit(exe, ending, status):
    record("--heap=exit", exe("server"), input=b"add 5\ncollect 2\nadd 6\n" + ending, status=status)
    assert (shot_count(), items()) == (1, 11)


def test_a_period_passes_in_an_idle_program(exe):
    with serving(exe, "--heap=50ms"):
        wait_until(lambda: shot_count() >= 4)
    marks = events("snapshot_begin", "snapshot_end")
    gaps = [begin["time_ns"] - end["time_ns"] for end, begin in zip(marks[1::2], marks[2::2])]
    assert min(gaps) >= 50e6


@pytest.mark.parametrize("suspend", ["hybrid", "coop", "preemptive"])
def test_a_blocked_finalizer_does_not_stop_snapshots(exe, monkeypatch, suspend):
    monkeypatch.setenv("MONO_THREADS_SUSPEND", suspend)
    with serving(exe, "--heap=request") as server:
        assert server.say("stick 1000") == "stuck"
        gctrail("snapshot", server.pid)
    paths = query("why", "trace.gct", "Stuck")["rows"]
    assert sum(row["count"] for row in paths if "finalizer queue" in str(row)) > 900


def test_a_blocked_finalizer_is_reported_again_and_again_in_an_idle_program(exe):
    with serving(exe) as server:
        assert server.say("stick 1000") == "stuck"
        wait_until(lambda: len(events("finalizer_blocked")) >= 2)
    first, second = events("finalizer_blocked")[:2]
    assert 1e9 <= first["duration_ns"] < second["duration_ns"]
    assert query("grep", "trace.gct", "--event=finalizer_blocked", "--type=Stuck")["rows"]


def test_on_request(exe):
    with serving(exe, "--heap=request", program=("sh", "-c", 'mono "$0"; exit')) as server:
        server.say("add 3")
        server.say("collect 2")
        path = gctrail("snapshot", server.mono_pid()).stdout.decode()
        assert (path, shot_count(), items()) == (f"{Path.cwd()}/trace.gct\n", 1, 3)
        server.say("add 4")
        assert gctrail("snapshot", server.pid).stdout.decode() == path
        assert (shot_count(), items()) == (2, 7)
        askers = [subprocess.Popen([GCTRAIL, "snapshot", str(server.pid)]) for _ in range(4)]
        assert [asker.wait() for asker in askers] == [0] * 4 and 3 <= shot_count() <= 6
        links = [link.readlink() for link in Path(f"/proc/{server.mono_pid()}/fd").iterdir()]
        assert not any(str(link).startswith("socket:") for link in links)


def refusal(*arguments):
    done = gctrail("snapshot", *arguments, status=2)
    assert done.stdout == b""
    return done.stderr.decode()


def test_a_request_that_cannot_be_served_says_why(exe):
    with serving(exe) as server:
        assert "record it with --heap=request" in refusal(server.pid)
    assert f"no process {server.pid}" in refusal(server.pid)
    for words in [], ["mono"], ["0"], ["1", "2"], ["4294967297"]:
        assert "name one process" in refusal(*words)
    assert "a time with a unit" in refusal(server.pid, "--timeout", "5")

    with serving(exe, "--heap=request") as server:
        pid = server.mono_pid()
        os.kill(pid, signal.SIGSTOP)
        wait_until(lambda: Path(f"/proc/{pid}/stat").read_text().split()[2] == "T")
        assert "may be stopped" in refusal(server.pid, "--timeout", "200ms")
        os.kill(pid, signal.SIGCONT)
        wait_until(lambda: shot_count() == 1)
        os.kill(pid, signal.SIGSTOP)
        wait_until(lambda: Path(f"/proc/{pid}/stat").read_text().split()[2] == "T")
        asker = subprocess.Popen([GCTRAIL, "snapshot", str(server.pid)], stderr=subprocess.PIPE)
        wait_until(lambda: "gctrail-desk" in Path(f"/proc/{asker.pid}/maps").read_text())
    assert b"stopped recording" in asker.communicate()[1] and asker.returncode == 2


def test_one_of_several_processes_must_be_named(exe):
    two = 'mkfifo idle; mono "$0" <> idle & mono "$0"'
    with serving(exe, "--heap=request", program=("sh", "-c", two)) as server:
        wait_until(lambda: len(list(Path().glob("trace*.gct"))) == 2)
        wait_until(lambda: gctrail("snapshot", server.pid, status=None).returncode == 2)
        for pid in refusal(server.pid).partition("name one of:")[2].split():
            trace = gctrail("snapshot", pid).stdout.decode().strip()
            assert query("info", trace)["summary"]["pid"] == int(pid)


@pytest.mark.extended
@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
def test_another_user_cannot_ask(exe):
    with serving(exe, "--heap=request") as server, tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        command = [shutil.copy(GCTRAIL, folder), "snapshot", str(server.mono_pid())]
        done = subprocess.run(command, user=65534, group=65534, cwd=folder, capture_output=True)
        assert done.returncode == 2 and b"must be your own" in done.stderr
        assert shot_count() == 0


def test_a_snapshot_that_a_kill_cut_short_is_marked(exe):
    with serving(exe, "--heap=major", "--level", "gc") as server:
        server.say("add 10")
        server.say("collect 1")
        pid = server.mono_pid()
        server.say("add 3000000")
        size = Path("trace.gct").stat().st_size
        server.process.stdin.write("collect 100\n")
        server.process.stdin.flush()
        wait_until(lambda: Path("trace.gct").stat().st_size > size + 100_000)
        # Stop Mono again and again, until it happens to stop in the middle of a snapshot.
        while True:
            os.kill(pid, signal.SIGSTOP)
            wait_until(lambda: Path(f"/proc/{pid}/stat").read_text().split()[2] == "T")
            time.sleep(0.05)
            if events("snapshot_begin", "snapshot_end")[-1]["event"] == "snapshot_begin":
                break
            os.kill(pid, signal.SIGCONT)
            time.sleep(0.01)
        os.kill(pid, signal.SIGKILL)
        server.process.wait()
    done = gctrail("heap", "trace.gct")
    assert b"INCOMPLETE" in done.stdout
    assert query("heap", "trace.gct")["summary"]["complete"] is False
    assert items("--shot", 0) == 10
